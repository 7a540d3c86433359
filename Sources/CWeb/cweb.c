#include "cweb.h"

#include <cmark-gfm-core-extensions.h>
#include <cmark-gfm.h>
#include <dlfcn.h>
#include <netinet/in.h>
#include <qrencode.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

// Declares a pointer that hides the function of the same name, and returns NULL or 0 if the library lacks it.
#define FIND(library, name)                                        \
    typedef __typeof__(name) name##_type;                          \
    name##_type *name = (library) ? dlsym(library, #name) : NULL;  \
    if (!name) return 0

static struct cweb_http http;

const struct cweb_http *cweb_load_http(void) {
    if (http.start_daemon) return &http;
    void *library = dlopen("libmicrohttpd.so.12", RTLD_NOW);
    FIND(library, MHD_start_daemon);
    FIND(library, MHD_get_connection_info);
    FIND(library, MHD_lookup_connection_value_n);
    FIND(library, MHD_create_response_from_buffer);
    FIND(library, MHD_create_response_from_callback);
    FIND(library, MHD_add_response_header);
    FIND(library, MHD_queue_response);
    FIND(library, MHD_destroy_response);
    http = (struct cweb_http){MHD_start_daemon,
                              MHD_get_connection_info,
                              MHD_lookup_connection_value_n,
                              MHD_create_response_from_buffer,
                              MHD_create_response_from_callback,
                              MHD_add_response_header,
                              MHD_queue_response,
                              MHD_destroy_response};
    return &http;
}

int cweb_serve(const struct cweb_server *server) {
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)server->certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)server->key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_POLL | MHD_USE_ITC;
    return NULL != http.start_daemon(flags | (server->key ? MHD_USE_TLS : 0), 0, NULL, NULL,
                                     server->on_request, server->context,
                                     MHD_OPTION_LISTEN_SOCKET, server->socket,
                                     MHD_OPTION_CONNECTION_LIMIT, server->connection_limit,
                                     MHD_OPTION_CONNECTION_TIMEOUT, server->idle_seconds,
                                     MHD_OPTION_NOTIFY_COMPLETED, server->on_completion, server->context,
                                     MHD_OPTION_NOTIFY_CONNECTION, server->on_connection, server->context,
                                     MHD_OPTION_ARRAY, server->key ? tls : tls + 3,
                                     MHD_OPTION_END);
}

int cweb_describe(struct MHD_Connection *connection, unsigned char address[16]) {
    const void *client = http.get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    memset(address, 0, 16);
    if (((const struct sockaddr *)client)->sa_family == AF_INET6) {
        memcpy(address, &((const struct sockaddr_in6 *)client)->sin6_addr, 16);
    } else {
        memcpy(address, &((const struct sockaddr_in *)client)->sin_addr, 4);
    }
    return http.get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

char *cweb_markdown(const char *text, size_t length) {
    // The name holds the whole version. This library brings in cmark-gfm itself.
    void *library = dlopen("libcmark-gfm-extensions.so." CMARK_GFM_VERSION_STRING, RTLD_NOW);
    FIND(library, cmark_gfm_core_extensions_ensure_registered);
    FIND(library, cmark_find_syntax_extension);
    FIND(library, cmark_parser_new);
    FIND(library, cmark_parser_attach_syntax_extension);
    FIND(library, cmark_parser_feed);
    FIND(library, cmark_parser_finish);
    FIND(library, cmark_parser_get_syntax_extensions);
    FIND(library, cmark_parser_free);
    FIND(library, cmark_render_html);
    FIND(library, cmark_node_free);

    cmark_gfm_core_extensions_ensure_registered();
    int options = CMARK_OPT_SOURCEPOS | CMARK_OPT_VALIDATE_UTF8;
    cmark_parser *parser = cmark_parser_new(options);
    const char *extensions[] = {"table", "strikethrough", "autolink", "tasklist"};
    for (size_t index = 0; index < sizeof extensions / sizeof *extensions; index++) {
        cmark_parser_attach_syntax_extension(parser, cmark_find_syntax_extension(extensions[index]));
    }
    cmark_parser_feed(parser, text, length);
    cmark_node *document = cmark_parser_finish(parser);
    char *html = cmark_render_html(document, options, cmark_parser_get_syntax_extensions(parser));
    cmark_node_free(document);
    cmark_parser_free(parser);
    return html;
}

unsigned char *cweb_qr_code(const char *text, int *width) {
    void *library = dlopen("libqrencode.so.4", RTLD_NOW);
    FIND(library, QRcode_encodeString8bit);
    QRcode *code = QRcode_encodeString8bit(text, 0, QR_ECLEVEL_L);
    if (!code) return NULL;
    unsigned char *modules = code->data;
    *width = code->width;
    free(code);
    return modules;
}

int cweb_deflate(const unsigned char *bytes, size_t count, unsigned char *result, unsigned long *length) {
    void *library = dlopen("libz.so.1", RTLD_NOW);
    FIND(library, compress2);
    return compress2(result, length, bytes, count, Z_BEST_COMPRESSION) == Z_OK;
}
