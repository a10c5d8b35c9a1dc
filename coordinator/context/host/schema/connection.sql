-- A backend is reached through a local socket, so only the coordinator knows the ends of the client's connection.
CREATE FUNCTION pg_damson.connection() RETURNS json LANGUAGE sql STABLE SECURITY DEFINER
RETURN pg_damson.ask('connection', pg_backend_pid()::text);

ALTER FUNCTION inet_client_addr RENAME TO pg_inet_client_addr;
ALTER FUNCTION inet_client_port RENAME TO pg_inet_client_port;
ALTER FUNCTION inet_server_addr RENAME TO pg_inet_server_addr;
ALTER FUNCTION inet_server_port RENAME TO pg_inet_server_port;

CREATE FUNCTION inet_client_addr() RETURNS inet LANGUAGE sql STABLE RETURN (pg_damson.connection() ->> 'address')::inet;
CREATE FUNCTION inet_client_port() RETURNS int LANGUAGE sql STABLE RETURN (pg_damson.connection() ->> 'port')::int;
CREATE FUNCTION inet_server_addr() RETURNS inet LANGUAGE sql STABLE RETURN (pg_damson.connection() #>> '{server,address}')::inet;
CREATE FUNCTION inet_server_port() RETURNS int LANGUAGE sql STABLE RETURN (pg_damson.connection() #>> '{server,port}')::int;
