-- For MariaDB and MySQL. What only one of them has stands in its own kind of comment.
SET sql_mode = 'ALLOW_INVALID_DATES';
CREATE TABLE numbers (
  id int PRIMARY KEY, y year, t tinyint, tu tinyint unsigned, s smallint, su smallint unsigned, m mediumint,
  mu mediumint unsigned, b1 bit(1), i int, iu int(5) unsigned zerofill, b bigint, bu bigint unsigned, b11 bit(11), b64 bit(64),
  d decimal(65,30), d0 decimal(9,0), d9 decimal(9,9), d2 numeric(11,2), f float, g double, fm float(7,3));
CREATE TABLE times (
  id int PRIMARY KEY, d date, t0 time, t1 time(1), t3 time(3), t6 time(6), dt0 datetime, dt2 datetime(2), dt4 datetime(4),
  dt6 datetime(6), ts0 timestamp NULL, ts5 timestamp(5) NULL);
CREATE TABLE odd_times LIKE times;
CREATE TABLE strings (
  id int PRIMARY KEY, p point, c char(5), wide char(255), v varchar(300), l1 varchar(9) CHARACTER SET latin1, tt tinytext,
  mt mediumtext CHARACTER SET koi8r, sj char(9) CHARACTER SET sjis, uj text CHARACTER SET ujis, u16 char(4) CHARACTER SET utf16,
  u16le varchar(4) CHARACTER SET utf16le, u32 char(4) CHARACTER SET utf32, u2 varchar(4) CHARACTER SET ucs2,
  sw varchar(4) CHARACTER SET swe7, bn binary(4), vb varbinary(300), lb longblob, e enum('a', 'é', 'it''s', 'b\\c') CHARACTER SET latin1,
  st set('x', 'y', 'ж', 'a', 'b', 'c', 'd', 'e', 'f'), twice int AS (id * 2) VIRTUAL, kept int AS (id + 1) STORED,
  hidden varchar(3) DEFAULT 'h' INVISIBLE, g geometry);
CREATE TABLE documents (id int PRIMARY KEY, j json);
CREATE TABLE keyless (v varchar(9), n int);
CREATE TABLE plain (id int PRIMARY KEY, v varchar(9)) ENGINE = MyISAM;
CREATE TABLE own (
  id int PRIMARY KEY
  /*M! , u uuid, a6 inet6, a4 inet4, cv varchar(300) COMPRESSED, cb text CHARACTER SET latin1 COMPRESSED, t text, UNIQUE (t) */
  /*!90000 , v vector(2), gb varchar(9) CHARACTER SET gb18030, KEY ((id + 1)) */);
/*M! SET GLOBAL mysql56_temporal_format = OFF */ /*!80000 DO 0 */;
CREATE TABLE old_times (id int PRIMARY KEY, t time, dt datetime, ts timestamp NULL);
/*M! SET GLOBAL mysql56_temporal_format = ON */ /*!80000 DO 0 */;
