#include <doctest/doctest.h>

#include "tests/end_to_end/engines.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/workload.hpp"

namespace adit::test {
namespace {

// The statements of a script in which empty lines part them.
std::vector<std::string> paragraphs(const std::string& script) {
  std::vector<std::string> statements(1);
  for (const auto& line : split_lines(script)) {
    if (!line.empty()) {
      statements.back() += line + '\n';
    } else if (!statements.back().empty()) {
      statements.emplace_back();
    }
  }
  return statements;
}

constexpr const char* chinook_changes = R"(
  INSERT INTO Artist VALUES ($serial, 'Ensemble "$pick", Köln'), (-$serial, NULL)

  INSERT INTO Album SELECT $serial, Title || ' (live)', ArtistId FROM Album WHERE AlbumId = $pick % 347 + 1

  INSERT INTO Invoice
    SELECT $serial, CustomerId, datetime(1700000000 + $pick, 'unixepoch'), Address, City, State, Country,
           PostalCode, $pick / 100.0
    FROM Customer WHERE CustomerId = $pick % 59 + 1;
  INSERT INTO InvoiceLine VALUES ($serial, $serial, $pick % 3503 + 1, 0.99, 2)

  UPDATE Track SET UnitPrice = UnitPrice * 1.1, Composer = nullif(Composer, Name) WHERE AlbumId = $pick % 347 + 1

  UPDATE Customer SET Company = CASE WHEN Company IS NULL THEN '' END, Fax = Phone
    WHERE CustomerId % 20 = $pick % 20

  UPDATE Employee SET HireDate = datetime(HireDate, '+1 day') WHERE EmployeeId = $pick % 8 + 1

  UPDATE InvoiceLine SET InvoiceLineId = $serial WHERE InvoiceLineId = $pick % 2240 + 1

  REPLACE INTO Genre VALUES (100 + $pick % 5, 'genre $pick')

  INSERT INTO Playlist VALUES ($pick % 30, 'new') ON CONFLICT DO UPDATE SET Name = Name || '+'

  INSERT OR IGNORE INTO PlaylistTrack VALUES (1, $pick % 3503 + 1), (2, $pick % 3503 + 1)

  DELETE FROM PlaylistTrack WHERE TrackId % 700 = $pick % 700

  DELETE FROM InvoiceLine WHERE InvoiceId = $pick % 412 + 1;
  DELETE FROM Invoice WHERE InvoiceId = $pick % 412 + 1)";

constexpr const char* pagila_changes = R"(
  INSERT INTO actor (first_name, last_name) VALUES ('ZOË', 'O''NEIL, "$pick"')

  INSERT INTO film (title, description, release_year, language_id, rating, special_features)
    VALUES ('FILM $serial', E'Two\nlines', 2001, 1, 'PG-13', ARRAY['a,b', NULL, ''])

  UPDATE film SET rental_rate = 0.50, special_features = special_features || '{Extra}', rating = 'NC-17'
    WHERE film_id % 250 = $pick % 250

  UPDATE customer SET activebool = NOT activebool, email = CASE WHEN email IS NULL THEN '' END
    WHERE customer_id = $pick % 599 + 1

  UPDATE staff SET picture = sha256('$pick') WHERE staff_id = $pick % 2 + 1

  UPDATE language SET name = 'Tongue $pick' WHERE language_id = $pick % 6 + 1

  UPDATE actor SET actor_id = $serial WHERE actor_id = $pick % 200 + 1

  UPDATE rental SET return_date = rental_date + '$pick.5 seconds' WHERE rental_id = $pick % 16000

  INSERT INTO payment
    SELECT $serial, customer_id, staff_id, rental_id, $pick % 10000 / 100.0,
           timestamptz '2022-01-01' + $pick % 200 * interval '1 day'
    FROM rental WHERE rental_id = $pick % 16000

  UPDATE payment SET amount = amount + 0.01 WHERE customer_id = $pick % 599 + 1

  UPDATE payment SET payment_date = payment_date + '31 days'
    WHERE payment_id % 5000 = $pick % 5000 AND payment_date < '2022-06-01'

  DELETE FROM payment WHERE payment_id % 4000 = $pick % 4000

  DELETE FROM payment_p2022_03 WHERE customer_id = $pick % 599 + 1

  DELETE FROM film_actor WHERE film_id = $pick % 1000 + 1)";

// Two rounds, so that the second resumes where the first stopped.
void run_and_replay(Pipeline& pipeline, Workload workload) {
  pipeline.capture();
  for (int round = 0; round < 2; ++round) {
    workload.run(pipeline.source(), 100);
    pipeline.adit("SYNC");
  }
  CHECK(pipeline.replay() == no_faults);
}

Lines operations_in(Pipeline& pipeline, const std::string& table) {
  return pipeline.target().lines("SELECT DISTINCT operation FROM " + pipeline.stage_table(table) +
                                 " ORDER BY 1");
}

TEST_CASE("Chinook replays exactly after a mix of changes and rollbacks") {
  const auto data = sample_data_folder();
  if (!data) return;
  Pipeline pipeline(each_target(Engine::sqlite));
  pipeline.source().run_file(*data / "chinook/Chinook_Sqlite.sql");
  run_and_replay(pipeline, Workload(paragraphs(chinook_changes), 1));
  CHECK(operations_in(pipeline, "InvoiceLine") == Lines{"D", "I", "U"});
}

TEST_CASE("Pagila replays exactly after a mix of changes and rollbacks") {
  const auto data = sample_data_folder();
  if (!data) return;
  Pipeline pipeline(each_target(Engine::postgres));
  pipeline.source().run_file(*data / "pagila/pagila-schema.sql");
  pipeline.source().run_file(*data / "pagila/pagila-data.sql");
  run_and_replay(pipeline, Workload(paragraphs(pagila_changes), 2));
  CHECK(operations_in(pipeline, "payment") == Lines{"D", "I", "U"});
  CHECK(pipeline.target().number("SELECT count(*) FROM adit_columns WHERE source_table LIKE 'payment_p%'") ==
        0);
}

TEST_CASE("the WAL engine decodes the changes of Pagila, to the rows of the logical engine") {
  const auto data = sample_data_folder();
  if (!data) return;
  BothEngines both;
  both.source().run_file(*data / "pagila/pagila-schema.sql");
  both.source().run_file(*data / "pagila/pagila-data.sql");
  both.capture();
  Workload(paragraphs(pagila_changes), 3).run(both.source(), 100);
  both.check_direct();
}

}  // namespace
}  // namespace adit::test
