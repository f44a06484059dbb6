CREATE OR REPLACE FUNCTION senses._model(name text) RETURNS senses.model LANGUAGE sql AS $$ select * from senses.model m where m.name = $1 $$;
