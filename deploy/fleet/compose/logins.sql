-- The image runs this once, when it makes the database.
\getenv password SIDECAR_PASSWORD
CREATE ROLE holdshort_sidecar NOLOGIN;
CREATE ROLE sidecar LOGIN PASSWORD :'password' IN ROLE holdshort_sidecar;
