#include <sqlite3.h>

// Counting its memory costs SQLite a lock for each allocation. Swift cannot make this variadic call, which has no
// effect once SQLite is in use.
static inline int csqlite_skip_statistics(void) { return sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); }
