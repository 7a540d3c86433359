// The web app's libraries. Each is loaded on first use, so that a process without the web app maps none of them.
#pragma once

#include <microhttpd.h>
#include <stddef.h>

// Swift names the library's own constants differently from one of its versions to the next.
static const enum MHD_Result cweb_yes = MHD_YES;
static const enum MHD_Result cweb_no = MHD_NO;
static const enum MHD_ValueKind cweb_header = MHD_HEADER_KIND;
static const enum MHD_ValueKind cweb_query = MHD_GET_ARGUMENT_KIND;
static const enum MHD_ResponseMemoryMode cweb_copy = MHD_RESPMEM_MUST_COPY;
static const enum MHD_ConnectionNotificationCode cweb_opened = MHD_CONNECTION_NOTIFY_STARTED;

/// What the server uses of libmicrohttpd.
struct cweb_http {
    __typeof__(MHD_start_daemon) *start_daemon;
    __typeof__(MHD_get_connection_info) *get_connection_info;
    __typeof__(MHD_lookup_connection_value_n) *lookup_connection_value_n;
    __typeof__(MHD_create_response_from_buffer) *create_response_from_buffer;
    __typeof__(MHD_create_response_from_callback) *create_response_from_callback;
    __typeof__(MHD_add_response_header) *add_response_header;
    __typeof__(MHD_queue_response) *queue_response;
    __typeof__(MHD_destroy_response) *destroy_response;
};

struct cweb_server {
    /// A socket that listens already.
    int socket;
    unsigned connection_limit;
    unsigned idle_seconds;
    /// Both in PEM, or both NULL for plain HTTP. They must last as long as the server.
    const char *certificate;
    const char *key;
    /// The first argument of each callback.
    void *context;
    MHD_AccessHandlerCallback on_request;
    MHD_RequestCompletedCallback on_completion;
    MHD_NotifyConnectionCallback on_connection;
};

/// NULL if the library is missing. The first call must return before another thread makes one.
const struct cweb_http *cweb_load_http(void);

/// Serves with one thread for each connection, until the process ends. Returns whether it could start.
int cweb_serve(const struct cweb_server *server);

/// The socket of a connection, and the sixteen bytes of its client's address.
int cweb_describe(struct MHD_Connection *connection, unsigned char address[16]);

/// HTML without raw HTML or unsafe links, for the caller to free. NULL if the library is missing. One thread at a time.
char *cweb_markdown(const char *text, size_t length);

/// The modules of a QR code, row by row, dark where the lowest bit is set, for the caller to free. NULL if the library
/// is missing or the text too long.
unsigned char *cweb_qr_code(const char *text, int *width);

/// Compresses in zlib's format into `*length` bytes at most, and sets that to how many it took. Returns whether it did.
int cweb_deflate(const unsigned char *bytes, size_t count, unsigned char *result, unsigned long *length);
