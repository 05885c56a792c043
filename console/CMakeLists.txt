adit_library(console
  SOURCES commands.cpp completion.cpp conflict_commands.cpp control.cpp control_socket.cpp ddc_file.cpp
          ddl_commands.cpp directives.cpp help_commands.cpp input.cpp keyboard.cpp lifetime.cpp process.cpp
          process_commands.cpp progress_commands.cpp prompt.cpp reconfigure.cpp reload_commands.cpp rule_commands.cpp report.cpp
          secrets.cpp session.cpp setting_commands.cpp side_by_side.cpp source_view.cpp status.cpp
          status_bar.cpp status_commands.cpp sync.cpp table_commands.cpp words.cpp
          health_commands.cpp health_databases.cpp health_pipeline.cpp man_page.cpp
          wizard/databases.cpp wizard/draft.cpp wizard/interview.cpp wizard/stage.cpp wizard/tables.cpp
          wizard/wizard.cpp
          far_side.cpp health_network.cpp wizard/machines.cpp trail_commands.cpp trail_dump.cpp web/trail_routes.cpp
          certificate_commands.cpp web/access.cpp web/certificate.cpp web/listener.cpp web/route.cpp
          mapping_commands.cpp web_commands.cpp web/editor.cpp web/feed.cpp web/figures.cpp web/monitor.cpp
          web/page.cpp web/retained_watch.cpp web/sign_in.cpp web/spawned_console.cpp
          cyfile/command.cpp cyfile/conf.cpp cyfile/group.cpp cyfile/login.cpp cyfile/options.cpp
          cyfile/reports.cpp cyfile/scanner.cpp
          message_status.cpp publish_commands.cpp subscribe_commands.cpp
          compare_command.cpp comparison.cpp consumer_commands.cpp etl_commands.cpp row_argument.cpp target_view.cpp
  PUBLIC adit_mine adit_apply
  PRIVATE PkgConfig::edit PkgConfig::httplib PkgConfig::prometheus OpenSSL::SSL PkgConfig::sodium)

add_executable(adit main.cpp)
target_link_libraries(adit PRIVATE adit_console CLI11::CLI11)
target_compile_definitions(adit PRIVATE ADIT_VERSION="${PROJECT_VERSION}")
set_target_properties(adit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
