-- Columns of two collations cannot be compared until the statement chooses one.
CREATE TABLE spellings (id int, a text COLLATE "C", b text COLLATE "POSIX", n name) DISTRIBUTED BY (id);
INSERT INTO spellings VALUES (1, 'a', 'B', 'a'), (2, 'b', 'b', 'c');
SELECT a < b FROM spellings;
SELECT id FROM spellings WHERE a = b;
SELECT a LIKE b FROM spellings;
SELECT upper(a || b) FROM spellings;
SELECT id, a < b COLLATE "C", a || b, length(a || b), upper(a), b > 'a', n = a, lower(id::text), lower(int4range(id, 9)) FROM spellings;
