import java.io.StringReader;
import java.math.BigDecimal;
import java.sql.*;
import java.time.LocalDate;
import org.postgresql.PGConnection;

/** Works through JDBC and prints what it sees, which must be the same on Damson and on PostgreSQL. */
public class JdbcClient {
  public static void main(String[] arguments) throws Exception {
    try (Connection connection = DriverManager.getConnection(arguments[0], "damson", "")) {
      Statement plain = connection.createStatement();
      plain.execute("CREATE TABLE orders (id serial PRIMARY KEY, note varchar(20), total numeric(10, 2), day date)");
      DatabaseMetaData catalog = connection.getMetaData();
      print(catalog.getTables(null, null, "orders", new String[] {"TABLE"}), "TABLE_SCHEM", "TABLE_NAME");
      print(catalog.getColumns(null, "public", "orders", "%"), "COLUMN_NAME", "TYPE_NAME", "IS_AUTOINCREMENT");
      print(catalog.getPrimaryKeys(null, "public", "orders"), "COLUMN_NAME");

      connection.setAutoCommit(false);
      connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
      PreparedStatement insert =
          connection.prepareStatement("INSERT INTO orders (note, total, day) VALUES (?, ?, ?)", new String[] {"id"});
      for (int i = 0; i < 8; i++) {
        insert.setString(1, i == 3 ? null : "it's " + i);
        insert.setBigDecimal(2, BigDecimal.valueOf(i * 125, 2));
        insert.setObject(3, LocalDate.of(2024, 2, 25).plusDays(i));
        insert.addBatch();
      }
      System.out.println(java.util.Arrays.toString(insert.executeBatch()));
      print(insert.getGeneratedKeys(), "id");
      StringReader lines = new StringReader("copied,1.50\n".repeat(20_000));
      String copy = "COPY orders (note, total) FROM STDIN CSV";
      System.out.println(connection.unwrap(PGConnection.class).getCopyAPI().copyIn(copy, lines));
      connection.commit();

      // From the sixth use on, the statement is named and its results are binary.
      PreparedStatement lookup = connection.prepareStatement("SELECT * FROM orders WHERE id = ?");
      for (int id = 1; id <= 8; id++) {
        lookup.setInt(1, id);
        print(lookup.executeQuery(), "id", "note", "total", "day");
      }

      Savepoint savepoint = connection.setSavepoint();
      try {
        System.out.println(plain.executeUpdate("DELETE FROM orders WHERE id > 4"));
        plain.executeUpdate("INSERT INTO orders (id) VALUES (1)");
      } catch (SQLException error) {
        System.out.println(error.getSQLState());
        connection.rollback(savepoint);
      }

      plain.setFetchSize(1_000);
      long sum = 0;
      for (ResultSet rows = plain.executeQuery("SELECT id FROM orders"); rows.next(); ) sum += rows.getInt(1);
      System.out.println(sum);

      // The driver prepares a statement again when its columns have changed.
      connection.setAutoCommit(true);
      plain.execute("ALTER TABLE orders ADD paid boolean DEFAULT false");
      print(lookup.executeQuery(), "id", "paid");
    }
  }

  static void print(ResultSet rows, String... columns) throws SQLException {
    while (rows.next()) {
      for (String column : columns) System.out.print(rows.getObject(column) + " ");
      System.out.println();
    }
  }
}
