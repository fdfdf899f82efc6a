/* Makes a libcurl handle follow a bundle. */

#include <curl/curl.h>
#include <storewatch_openssl.h>

static CURLcode fill_context(CURL *curl, void *context, void *tls) {
    (void)curl;
    return storewatch_openssl_fill(tls, context) ? CURLE_SSL_CERTPROBLEM : CURLE_OK;
}

/* `tls` comes from storewatch_openssl_new(bundle, STOREWATCH_OPENSSL_CLIENT, NULL, &tls). */
CURLcode use_bundle(CURL *curl, storewatch_openssl *tls) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, NULL); /* Saves reading the system's roots. */
    curl_easy_setopt(curl, CURLOPT_SSL_CTX_DATA, tls);
    return curl_easy_setopt(curl, CURLOPT_SSL_CTX_FUNCTION, fill_context);
}
