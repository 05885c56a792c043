# What is installed beside the program, and the Debian package of it all.
install(TARGETS adit)
install(FILES ${PROJECT_SOURCE_DIR}/README.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
install(FILES adit.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME adit)
install(FILES adit@.service DESTINATION lib/systemd/system)

add_custom_command(OUTPUT adit.1.gz DEPENDS adit
  COMMAND adit --man-page >adit.1
  COMMAND gzip --best --no-name --force adit.1)
add_custom_target(manual ALL DEPENDS adit.1.gz adit_subscriber)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/adit.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Adit maintainers <maintainers@adit.invalid>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "change data capture into stage tables, mirrors, files and queues")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Adit reads the committed changes of PostgreSQL, MariaDB, MySQL or SQLite, and\n\
experimentally Oracle's redo logs. It inserts each exactly once into a stage\n\
table, with its operation, its place in commit order, and its old and new\n\
values, or applies it to a mirror of its table. Targets are PostgreSQL, MariaDB,\n\
MySQL, SQLite and ODBC, or CSV files, NATS and Kafka.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The symbols that Adit links do not show how new an SQLite its SQL needs.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, libsqlite3-0 (>= 3.40)")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, postgresql-client, default-mysql-client, sqlite3")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/debian/postinst
                                       ${CMAKE_CURRENT_SOURCE_DIR}/debian/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
