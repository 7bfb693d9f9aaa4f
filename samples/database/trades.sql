-- What trades.db holds. To make it again: sqlite3 trades.db < trades.sql
create table trades (id integer primary key, time datetime, sym text, price real, size integer);
insert into trades (time, sym, price, size) values
  ('2024-01-02 09:30:00.250', 'ACME', 101.50, 100),
  ('2024-01-02 09:30:12.000', 'BOLT', 42.10, 300),
  ('2024-01-02 09:30:41.500', 'ACME', 101.75, 300),
  ('2024-01-02 09:31:02.125', 'ACME', 101.25, 200),
  ('2024-01-02 09:31:30.000', 'BOLT', 42.25, 100),
  ('2024-01-02 09:31:58.750', 'BOLT', 42.00, 150);
