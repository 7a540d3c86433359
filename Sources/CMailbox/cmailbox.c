#include "cmailbox.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <dlfcn.h>
#include <expat.h>
#include <pthread.h>
#include <stdlib.h>

// A pointer to the library's function of that name.
#define FOUND(library, name) ((__typeof__(name) *)dlsym(library, #name))

static void *curl, *expat;

static void load_curl(void) {
    curl = dlopen("libcurl.so.4", RTLD_NOW);
    if (curl && FOUND(curl, curl_global_init)(CURL_GLOBAL_DEFAULT) != CURLE_OK) curl = NULL;
}

static void load_expat(void) { expat = dlopen("libexpat.so.1", RTLD_NOW); }

struct cmailbox_client {
    CURL *handle;
    char reason[CURL_ERROR_SIZE];
};

struct cmailbox_client *cmailbox_open(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_curl);
    struct cmailbox_client *client = curl ? calloc(1, sizeof *client) : NULL;
    if (client && (client->handle = FOUND(curl, curl_easy_init)())) return client;
    free(client);
    return NULL;
}

void cmailbox_close(struct cmailbox_client *client) {
    FOUND(curl, curl_easy_cleanup)(client->handle);
    free(client);
}

static size_t take_header(char *line, size_t size, size_t count, void *pointer) {
    const struct cmailbox_request *request = pointer;
    return request->on_header(request->context, (unsigned char *)line, size * count) ? size * count : 0;
}

static size_t take_body(char *bytes, size_t size, size_t count, void *pointer) {
    const struct cmailbox_request *request = pointer;
    return request->on_body(request->context, (unsigned char *)bytes, size * count) ? size * count : 0;
}

static int take_progress(void *pointer, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d) {
    const struct cmailbox_request *request = pointer;
    return !request->on_wait(request->context);
}

static enum cmailbox_outcome outcome_of(CURLcode code) {
    switch (code) {
    case CURLE_OK: return cmailbox_answered;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE: return cmailbox_bad_certificate;
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_TOO_MANY_REDIRECTS: return cmailbox_bad_redirect;
    case CURLE_WRITE_ERROR:
    case CURLE_ABORTED_BY_CALLBACK: return cmailbox_stopped;
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM: return cmailbox_interrupted;
    default: return cmailbox_unreachable;
    }
}

struct cmailbox_response cmailbox_perform(struct cmailbox_client *client, const struct cmailbox_request *request) {
    CURL *handle = client->handle;
    __typeof__(curl_easy_setopt) *set = FOUND(curl, curl_easy_setopt);
    struct curl_slist *headers = NULL;
    for (const char *const *line = request->headers; *line; line++) {
        headers = FOUND(curl, curl_slist_append)(headers, *line);
    }
    // This keeps the connections. Certificate checks and the proxy variables are on by default.
    FOUND(curl, curl_easy_reset)(handle);
    client->reason[0] = 0;
    set(handle, CURLOPT_ERRORBUFFER, client->reason);
    set(handle, CURLOPT_NOSIGNAL, 1L);
    set(handle, CURLOPT_URL, request->url);
    set(handle, CURLOPT_PATH_AS_IS, 1L);
    set(handle, CURLOPT_CUSTOMREQUEST, request->method);
    set(handle, CURLOPT_HTTPHEADER, headers);
    set(handle, CURLOPT_USERAGENT, "notefolder");
    set(handle, CURLOPT_CONNECTTIMEOUT, 15L);
    set(handle, CURLOPT_LOW_SPEED_LIMIT, 64L);
    set(handle, CURLOPT_LOW_SPEED_TIME, 30L);
    if (request->body) {
        set(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body_length);
        set(handle, CURLOPT_POSTFIELDS, request->body);
    }
    if (request->user) {
        set(handle, CURLOPT_USERNAME, request->user);
        set(handle, CURLOPT_PASSWORD, request->password);
        set(handle, CURLOPT_HTTPAUTH, request->uses_digest ? CURLAUTH_DIGEST : CURLAUTH_BASIC);
    }
    // A libcurl that is too old to limit redirects follows none.
    if (request->redirects && set(handle, CURLOPT_REDIR_PROTOCOLS_STR, request->redirects) == CURLE_OK) {
        set(handle, CURLOPT_FOLLOWLOCATION, 1L);
        set(handle, CURLOPT_MAXREDIRS, 5L);
        set(handle, CURLOPT_POSTREDIR, (long)CURL_REDIR_POST_ALL);
    }
    if (request->authorities) set(handle, CURLOPT_CAINFO, request->authorities);
    set(handle, CURLOPT_HEADERFUNCTION, take_header);
    set(handle, CURLOPT_HEADERDATA, request);
    set(handle, CURLOPT_WRITEFUNCTION, take_body);
    set(handle, CURLOPT_WRITEDATA, request);
    set(handle, CURLOPT_XFERINFOFUNCTION, take_progress);
    set(handle, CURLOPT_XFERINFODATA, request);
    set(handle, CURLOPT_NOPROGRESS, 0L);

    CURLcode code = FOUND(curl, curl_easy_perform)(handle);
    struct cmailbox_response response = {outcome_of(code), 0, client->reason};
    if (!client->reason[0]) response.reason = FOUND(curl, curl_easy_strerror)(code);
    FOUND(curl, curl_easy_getinfo)(handle, CURLINFO_RESPONSE_CODE, &response.status);
    // Closing a connection calls back too, and the request is gone by then.
    FOUND(curl, curl_easy_reset)(handle);
    FOUND(curl, curl_slist_free_all)(headers);
    return response;
}

struct reading {
    XML_Parser parser;
    void *context;
    void (*on_element)(void *, const char *, bool);
    void (*on_text)(void *, const char *, int);
};

static void start_element(void *pointer, const char *name, const char **attributes) {
    const struct reading *reading = pointer;
    reading->on_element(reading->context, name, false);
}

static void end_element(void *pointer, const char *name) {
    const struct reading *reading = pointer;
    reading->on_element(reading->context, name, true);
}

static void take_text(void *pointer, const char *text, int length) {
    const struct reading *reading = pointer;
    reading->on_text(reading->context, text, length);
}

// Without a DOCTYPE there are no entities to expand.
static void refuse_doctype(void *pointer, const char *name, const char *system, const char *public, int subset) {
    FOUND(expat, XML_StopParser)(((const struct reading *)pointer)->parser, XML_FALSE);
}

int cmailbox_read_xml(const void *bytes, int length, void *context, void (*on_element)(void *, const char *, bool),
                      void (*on_text)(void *, const char *, int)) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_expat);
    if (!expat) return -1;
    struct reading reading = {FOUND(expat, XML_ParserCreateNS)(NULL, ' '), context, on_element, on_text};
    if (!reading.parser) return 0;
    FOUND(expat, XML_SetUserData)(reading.parser, &reading);
    FOUND(expat, XML_SetElementHandler)(reading.parser, start_element, end_element);
    FOUND(expat, XML_SetCharacterDataHandler)(reading.parser, take_text);
    FOUND(expat, XML_SetStartDoctypeDeclHandler)(reading.parser, refuse_doctype);
    int is_sound = FOUND(expat, XML_Parse)(reading.parser, bytes, length, XML_TRUE) == XML_STATUS_OK;
    FOUND(expat, XML_ParserFree)(reading.parser);
    return is_sound;
}
