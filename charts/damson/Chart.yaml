apiVersion: v2
name: damson
description: A Greenplum-style MPP SQL warehouse that speaks PostgreSQL, with its operator
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.29.0-0"
keywords: [postgresql, greenplum, warehouse, operator]
