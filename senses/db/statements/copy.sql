-- name: write
COPY {table} ({columns}) FROM STDIN (FORMAT {format});

-- name: read
COPY ({query}) TO STDOUT (FORMAT binary);
