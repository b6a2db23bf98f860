#include "daemon/store/audit.h"

static const struct {
    const char *complaint;
    const char *sql; /* yields a row if it applies */
} checks[] = {
    {"its totals of entries are wrong",
     "SELECT 1 WHERE (SELECT entries, blobs, pinned, entry_bytes FROM totals) IS NOT "
     "(SELECT count(*), total(kind = 2), total(pinned), total(size) FROM entries)"},
    {"its totals of contents are wrong",
     "SELECT 1 WHERE (SELECT plain_bytes, stored_bytes FROM totals) IS NOT "
     "(SELECT total(size), total(length(data)) FROM contents)"},
    {"its totals of applications are wrong",
     "SELECT 1 FROM applications a "
     "WHERE entries IS NOT (SELECT count(*) FROM uses WHERE application = a.id)"},
    {"it holds contents that nothing refers to",
     "SELECT 1 FROM contents c WHERE NOT EXISTS (SELECT 1 FROM entries WHERE payload = c.id) "
     "AND NOT EXISTS (SELECT 1 FROM entries WHERE input = c.id) "
     "AND NOT EXISTS (SELECT 1 FROM entries WHERE request = c.id) "
     "AND NOT EXISTS (SELECT 1 FROM summaries WHERE payload = c.id)"},
};

bool audit_store(struct database *db, struct error *complaint)
{
    sqlite3_stmt *query = sql_row(db, "PRAGMA integrity_check(1)", nullptr);
    const char *verdict = query ? (const char *)sqlite3_column_text(query, 0) : nullptr;
    if (verdict && strcmp(verdict, "ok") != 0) {
        /* The lines before the last only name the database. */
        const char *last_line = strrchr(verdict, '\n');
        return error_set(complaint, SHC_ERROR_STORAGE, "%s", last_line ? last_line + 1 : verdict);
    }
    for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
        if (sql_row(db, checks[i].sql, nullptr))
            return error_set(complaint, SHC_ERROR_STORAGE, "%s", checks[i].complaint);
    return true;
}
