-- A shop's orders and the questions asked of them. It shares nothing with SQLite's speedtest1, so it can measure a
-- build that was trained on that.
CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT NOT NULL, town TEXT NOT NULL);
CREATE TABLE products(code TEXT PRIMARY KEY, title TEXT NOT NULL, cents INTEGER NOT NULL, stock INTEGER NOT NULL);
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER NOT NULL, product TEXT NOT NULL, amount INTEGER NOT NULL,
                    day INTEGER NOT NULL);
CREATE INDEX orders_by_customer ON orders(customer, day);
CREATE TRIGGER take_stock AFTER INSERT ON orders BEGIN
  UPDATE products SET stock = stock - new.amount WHERE code = new.product;
END;

BEGIN;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)
INSERT INTO customers SELECT i, 'customer ' || (i * 7919 % 3001), 'town ' || (i * 31 % 40) FROM n;
WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 499)
INSERT INTO products SELECT 'P' || i, 'a thing of size ' || (i * 13 % 50), 100 + i * 37 % 9000, 100000 FROM n;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
INSERT INTO orders SELECT i, 1 + i * 104729 % 3000, 'P' || (i * 613 % 500), 1 + i % 5, i * 17 % 365 FROM n;
COMMIT;

CREATE INDEX orders_by_product ON orders(product);
SELECT town, count(*), sum(amount * cents) FROM orders JOIN customers ON customers.id = customer
  JOIN products ON code = product GROUP BY town ORDER BY 3 DESC LIMIT 3;
SELECT name, (SELECT max(day) - min(day) FROM orders WHERE customer = customers.id) AS span FROM customers
  ORDER BY span DESC, name LIMIT 3;
SELECT count(DISTINCT customer) FROM orders WHERE product IN (SELECT code FROM products WHERE title LIKE '%size 1%');
SELECT max(running) FROM (SELECT sum(amount) OVER (PARTITION BY product ORDER BY day) AS running FROM orders
                          WHERE day < 90);
SELECT count(*) FROM orders AS a JOIN orders AS b ON a.customer = b.customer AND a.day < b.day;
UPDATE orders SET day = day + 1, amount = amount + 1 WHERE id % 3 = 0;
DELETE FROM orders WHERE customer IN (SELECT id FROM customers WHERE town < 'town 2');
SELECT count(*), sum(amount), (SELECT sum(stock) FROM products) FROM orders;
