-- What the coordinator remembers of its cluster. Only the table in the database "postgres" is used.
CREATE TABLE pg_damson.cluster_state (name text PRIMARY KEY, value text NOT NULL);
