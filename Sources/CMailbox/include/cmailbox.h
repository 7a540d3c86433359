// libcurl and expat. Each is loaded on first use, so that a process without a WebDAV or S3 mailbox maps neither.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum cmailbox_outcome {
    cmailbox_answered,
    cmailbox_unreachable,
    /// The connection was made, and then broke or stalled.
    cmailbox_interrupted,
    cmailbox_bad_certificate,
    cmailbox_bad_redirect,
    /// A callback asked for that.
    cmailbox_stopped,
};

struct cmailbox_request {
    const char *method;
    const char *url;
    /// Whole lines, and then NULL.
    const char *const *headers;
    /// NULL for none.
    const void *body;
    size_t body_length;
    /// NULL for none. Neither goes to another host after a redirect.
    const char *user;
    const char *password;
    bool uses_digest;
    /// The schemes that a redirect may lead to, such as "http,https". NULL follows none.
    const char *redirects;
    /// A file of trusted authorities, in place of the system's. May be NULL.
    const char *authorities;

    /// The first argument of each callback. One that returns false stops the request.
    void *context;
    bool (*on_header)(void *context, const unsigned char *line, size_t length);
    bool (*on_body)(void *context, const unsigned char *bytes, size_t length);
    /// Called about once a second.
    bool (*on_wait)(void *context);
};

struct cmailbox_response {
    enum cmailbox_outcome outcome;
    long status;
    /// libcurl's words for any outcome but an answer. They last until the client's next request.
    const char *reason;
};

/// Keeps its connections open between requests. One thread at a time may use it.
struct cmailbox_client;

/// NULL if libcurl is missing.
struct cmailbox_client *cmailbox_open(void);
void cmailbox_close(struct cmailbox_client *client);
struct cmailbox_response cmailbox_perform(struct cmailbox_client *client, const struct cmailbox_request *request);

/// Calls `on_text` for the text in a document, and `on_element` at the start and end of each element, with its name
/// after its namespace and a space. Returns 1 if it is well-formed and has no DOCTYPE, else 0, and -1 without expat.
int cmailbox_read_xml(const void *bytes, int length, void *context,
                      void (*on_element)(void *context, const char *name, bool is_end),
                      void (*on_text)(void *context, const char *text, int length));
