-- name: has_role
SELECT FROM pg_roles WHERE rolname = %s;

-- name: may_create_roles
SELECT rolsuper OR rolcreaterole FROM pg_roles WHERE rolname = current_user;

-- name: create_role
CREATE ROLE {role} LOGIN;

-- name: set_password
ALTER ROLE {role} PASSWORD {hashed};

-- name: grant_reading
-- The default privileges cover the jobs and models that are added later.
GRANT USAGE ON SCHEMA senses, {pgvector} TO {role};
GRANT SELECT ON ALL TABLES IN SCHEMA senses TO {role};
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA senses TO {role};
ALTER DEFAULT PRIVILEGES IN SCHEMA senses GRANT SELECT ON TABLES TO {role};
ALTER DEFAULT PRIVILEGES IN SCHEMA senses GRANT EXECUTE ON FUNCTIONS TO {role};
