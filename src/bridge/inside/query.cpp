#include <sqlite3.h>

#include <algorithm>
#include <cmath>

#include "base/files.hpp"
#include "bridge/inside/tools.hpp"
#include "bridge/output.hpp"

// The linker sends SQLite's one call of dlopen here. A static program can load no extension, and should not.
extern "C" void* __wrap_dlopen(const char* /*file*/, int /*flags*/) {  // NOLINT(bugprone-reserved-identifier)
    return nullptr;
}

namespace devs::inside {
namespace {

using Database = Owned<sqlite3, sqlite3_close>;
using Statement = Owned<sqlite3_stmt, sqlite3_finalize>;

constexpr std::size_t max_cell_size = max_tool_output / 4;
constexpr int lock_wait_ms = 5000;
constexpr std::int64_t max_heap = 512 << 20;

[[noreturn]] void fail_in(sqlite3* database) {
    fail("SQLite: ", sqlite3_errmsg(database));
}

// Past space, comments and empty statements.
std::string_view start_of_statement(std::string_view sql) {
    for (;;) {
        sql.remove_prefix(std::min(sql.find_first_not_of(" \t\r\n\f;"), sql.size()));
        if (sql.starts_with("\xef\xbb\xbf")) {
            sql.remove_prefix(3);
        } else if (sql.starts_with("--") || sql.starts_with("/*")) {
            const std::string_view closing = sql[0] == '-' ? "\n" : "*/";
            const auto end = sql.find(closing, 2);
            sql.remove_prefix(end == std::string_view::npos ? sql.size() : end + closing.size());
        } else {
            return sql;
        }
    }
}

Database open_database(const Path& given, const Path& project) {
    std::error_code error;
    const auto path = fs::canonical(given, error);
    if (error) fail_with(error.value(), "open the database ", given);
    if (project.empty() || !is_within(path, project)) fail(given, " is not in the project");
    if (!fs::is_regular_file(path)) fail(given, " is not a database file");
    sqlite3_hard_heap_limit64(max_heap);
    sqlite3* opened = nullptr;
    const int code = sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOFOLLOW, nullptr);
    Database database(opened);
    if (code != SQLITE_OK) fail_in(opened);
    sqlite3_db_config(opened, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
    sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, nullptr);
    sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, nullptr);
    sqlite3_busy_timeout(opened, lock_wait_ms);
    return database;
}

// The first word decides, before SQLite sees the text: it carries out some pragmas while preparing them.
// What follows WITH can only be one of the four.
Statement prepare(sqlite3* database, std::string_view text) {
    const auto sql = start_of_statement(text);
    const auto word_end = std::ranges::find_if_not(sql, [](unsigned char letter) { return std::isalpha(letter) != 0; });
    if (!matches_any("select insert update delete with", to_lower({sql.begin(), word_end}))) {
        fail("the statement must be a SELECT, INSERT, UPDATE or DELETE");
    }
    sqlite3_stmt* prepared = nullptr;
    const char* rest = nullptr;
    if (sqlite3_prepare_v2(database, sql.data(), static_cast<int>(sql.size()), &prepared, &rest) != SQLITE_OK) {
        fail_in(database);
    }
    Statement statement(prepared);
    if (!start_of_statement(sql.substr(rest - sql.data())).empty()) {
        fail("there is more than one statement; send each on its own");
    }
    return statement;
}

int bind_value(sqlite3_stmt* statement, int index, const json::value& value) {
    if (const auto* text = value.if_string()) {
        return sqlite3_bind_text(statement, index, text->data(), static_cast<int>(text->size()), nullptr);
    }
    if (value.is_int64()) return sqlite3_bind_int64(statement, index, value.get_int64());
    if (value.is_bool()) return sqlite3_bind_int(statement, index, value.get_bool() ? 1 : 0);
    if (value.is_number()) return sqlite3_bind_double(statement, index, value.to_number<double>());
    return sqlite3_bind_null(statement, index);
}

void bind_all(sqlite3_stmt* statement, const json::value& params) {
    const auto given = params.is_array() ? std::ssize(params.get_array()) : 0;
    const int wanted = sqlite3_bind_parameter_count(statement);
    if (given != wanted) fail("the statement takes ", wanted, " parameters, and params has ", given);
    for (int at = 0; at < wanted; ++at) {
        if (bind_value(statement, at + 1, params.at(at)) != SQLITE_OK) fail_in(sqlite3_db_handle(statement));
    }
}

json::value read_column(sqlite3_stmt* statement, int column) {
    const int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_NULL) return nullptr;
    if (type == SQLITE_INTEGER) return json::value(sqlite3_column_int64(statement, column));
    // JSON has no infinity, so that comes as text.
    if (type == SQLITE_FLOAT && std::isfinite(sqlite3_column_double(statement, column))) {
        return json::value(sqlite3_column_double(statement, column));
    }
    const auto* start = static_cast<const char*>(sqlite3_column_blob(statement, column));
    const std::string_view bytes(start, sqlite3_column_bytes(statement, column));
    if (type == SQLITE_BLOB) return json::object{{"hex", capped(to_hex(bytes), max_cell_size)}};
    return json_text(capped(bytes, max_cell_size));
}

// A join often has two columns of one name.
json::object read_row(sqlite3_stmt* statement) {
    json::object row;
    for (int column = 0; column < sqlite3_column_count(statement); ++column) {
        auto name = json_text(sqlite3_column_name(statement, column));
        while (row.contains(name)) name += cat(':', column + 1);
        row[name] = read_column(statement, column);
    }
    return row;
}

}  // namespace

json::object execute_query(const json::value& request) {
    const auto database = open_database(text_of(request, "database_path"), text_of(request, "project"));
    const auto statement = prepare(database.get(), text_of(request, "sql"));
    bind_all(statement.get(), member(request, "params"));

    const bool only_reads = sqlite3_stmt_readonly(statement.get()) != 0;
    json::array rows;
    std::size_t size = 0;
    // A change is committed by the last step, so one with RETURNING goes on past the limit.
    while (size <= max_tool_output || !only_reads) {
        const int code = sqlite3_step(statement.get());
        if (code == SQLITE_DONE) break;
        if (code != SQLITE_ROW) fail_in(database.get());
        if (size > max_tool_output) continue;
        json::value row = read_row(statement.get());
        size += to_json(row).size();
        if (size <= max_tool_output) rows.push_back(std::move(row));
    }
    const auto count = only_reads ? std::ssize(rows) : sqlite3_changes(database.get());
    return {{"rows", std::move(rows)}, {"rowCount", count}, {"truncated", size > max_tool_output}};
}

}  // namespace devs::inside
