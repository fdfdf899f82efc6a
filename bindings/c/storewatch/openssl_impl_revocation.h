/* Private to storewatch_openssl.h: has OpenSSL ask the library whether a peer is revoked. */

#ifndef STOREWATCH_OPENSSL_IMPL_REVOCATION_H
#define STOREWATCH_OPENSSL_IMPL_REVOCATION_H

#include <storewatch/openssl_impl_common.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Belongs to an X509_STORE. */
typedef struct storewatch_openssl_impl_lists {
    storewatch_openssl_impl_data data;
    storewatch_revocations *revocations;
    /* The check that ours replaced. It follows the host's flags and the host's own lists. */
    X509_STORE_CTX_check_revocation_fn check_of_openssl;
} storewatch_openssl_impl_lists;

/* Belongs to an X509_STORE_CTX while `check_of_openssl` runs. */
typedef struct storewatch_openssl_impl_suspended {
    X509_STORE_CTX_verify_cb callback;
    int error;
} storewatch_openssl_impl_suspended;

static inline const storewatch_openssl_impl_lists *
storewatch_openssl_impl_lists_of(const X509_STORE *store) {
    return (const storewatch_openssl_impl_lists *)X509_STORE_get_ex_data(
        store, storewatch_openssl_impl_index.store);
}

static inline int storewatch_openssl_impl_verify_error(storewatch_revocation_status status,
                                                       bool checks_time) {
    switch (status) {
    case STOREWATCH_REVOCATION_GOOD:
        return X509_V_OK;
    case STOREWATCH_REVOCATION_REVOKED:
        return X509_V_ERR_CERT_REVOKED;
    case STOREWATCH_REVOCATION_NO_LIST:
        return X509_V_ERR_UNABLE_TO_GET_CRL;
    case STOREWATCH_REVOCATION_LIST_LAPSED:
        return checks_time ? X509_V_ERR_CRL_HAS_EXPIRED : X509_V_OK;
    case STOREWATCH_REVOCATION_LIST_NOT_YET_VALID:
        return checks_time ? X509_V_ERR_CRL_NOT_YET_VALID : X509_V_OK;
    default:
        return X509_V_ERR_UNSPECIFIED;
    }
}

/* The verify error of the certificate at `depth`, or X509_V_OK. */
static inline int storewatch_openssl_impl_ask(X509_STORE_CTX *check, int depth, uint64_t flags) {
    const X509_VERIFY_PARAM *settings = X509_STORE_CTX_get0_param(check);
    const unsigned long time_flags = X509_VERIFY_PARAM_get_flags(settings);
    const uint64_t time_ms = (time_flags & X509_V_FLAG_USE_CHECK_TIME) != 0
                                 ? (uint64_t)X509_VERIFY_PARAM_get_time(settings) * 1000
                                 : 0;
    const storewatch_openssl_impl_lists *lists =
        storewatch_openssl_impl_lists_of(X509_STORE_CTX_get0_store(check));
    storewatch_openssl_impl_chain chain;
    storewatch_revocation_status status = STOREWATCH_REVOCATION_GOOD;
    const bool ok =
        storewatch_openssl_impl_encode_chain(&chain, X509_STORE_CTX_get0_chain(check), depth) &&
        storewatch_revocations_check(lists->revocations, chain.der, chain.length, flags, time_ms,
                                     &status) == STOREWATCH_OK;
    storewatch_openssl_impl_clear_chain(&chain);
    return ok ? storewatch_openssl_impl_verify_error(status,
                                                     (time_flags & X509_V_FLAG_NO_CHECK_TIME) == 0)
              : X509_V_ERR_UNSPECIFIED;
}

/* A verify callback. Where the host's flags make OpenSSL want a list, the bundle's lists answer. */
static inline int storewatch_openssl_impl_supply_list(int ok, X509_STORE_CTX *check) {
    /* OpenSSL passes the callback on when it verifies the signer of a list. */
    X509_STORE_CTX *parent = X509_STORE_CTX_get0_parent_ctx(check);
    storewatch_openssl_impl_suspended *host =
        (storewatch_openssl_impl_suspended *)X509_STORE_CTX_get_ex_data(
            parent != NULL ? parent : check, storewatch_openssl_impl_index.check);
    if (!ok && X509_STORE_CTX_get_error(check) == X509_V_ERR_UNABLE_TO_GET_CRL) {
        const int depth = X509_STORE_CTX_get_error_depth(check);
        const int error = storewatch_openssl_impl_ask(check, depth, STOREWATCH_REQUIRE_LIST);
        /* The host has already been told of a revocation, and has let it pass. */
        if (error == X509_V_OK || error == X509_V_ERR_CERT_REVOKED) {
            X509_STORE_CTX_set_error(check, host->error);
            return 1;
        }
        X509_STORE_CTX_set_error(check, error);
    }
    const int verdict = host->callback(ok, check);
    host->error = X509_STORE_CTX_get_error(check);
    return verdict;
}

static inline int storewatch_openssl_impl_run_check_of_openssl(X509_STORE_CTX *check) {
    const X509_STORE_CTX_check_revocation_fn run =
        storewatch_openssl_impl_lists_of(X509_STORE_CTX_get0_store(check))->check_of_openssl;
    if (X509_STORE_CTX_get0_parent_ctx(check) != NULL) {
        return run(check);
    }
    storewatch_openssl_impl_suspended host = {X509_STORE_CTX_get_verify_cb(check),
                                              X509_STORE_CTX_get_error(check)};
    if (X509_STORE_CTX_set_ex_data(check, storewatch_openssl_impl_index.check, &host) != 1) {
        X509_STORE_CTX_set_error(check, X509_V_ERR_OUT_OF_MEM);
        return 0;
    }
    X509_STORE_CTX_set_verify_cb(check, storewatch_openssl_impl_supply_list);
    const int verdict = run(check);
    X509_STORE_CTX_set_verify_cb(check, host.callback);
    X509_STORE_CTX_set_ex_data(check, storewatch_openssl_impl_index.check, NULL);
    return verdict;
}

/* Unlike a verify callback, this is not displaced by one of the host's. */
static inline int storewatch_openssl_impl_check_revocation(X509_STORE_CTX *check) {
    STACK_OF(X509) *chain = X509_STORE_CTX_get0_chain(check);
    for (int depth = 0; depth < sk_X509_num(chain); depth++) {
        const int error = storewatch_openssl_impl_ask(check, depth, 0);
        if (error != X509_V_OK) {
            X509_STORE_CTX_set_error(check, error);
            X509_STORE_CTX_set_error_depth(check, depth);
            X509_STORE_CTX_set_current_cert(check, sk_X509_value(chain, depth));
            if (X509_STORE_CTX_get_verify_cb(check)(0, check) == 0) {
                return 0;
            }
        }
    }
    return storewatch_openssl_impl_run_check_of_openssl(check);
}

static inline void storewatch_openssl_impl_free_lists(void *self) {
    storewatch_revocations_free(((storewatch_openssl_impl_lists *)self)->revocations);
    OPENSSL_free(self);
}

/* Takes `revocations`, even on failure. */
static inline bool storewatch_openssl_impl_attach_lists(X509_STORE *store,
                                                        storewatch_revocations *revocations) {
    storewatch_openssl_impl_lists *lists =
        (storewatch_openssl_impl_lists *)OPENSSL_zalloc(sizeof *lists);
    /* Only a verification that has been set up reveals OpenSSL's own function. */
    X509_STORE_CTX *sample = X509_STORE_CTX_new();
    const bool ok = lists != NULL && sample != NULL &&
                    X509_STORE_CTX_init(sample, store, NULL, NULL) == 1 &&
                    X509_STORE_set_ex_data(store, storewatch_openssl_impl_index.store, lists) == 1;
    if (ok) {
        lists->data.destroy = storewatch_openssl_impl_free_lists;
        lists->revocations = revocations;
        lists->check_of_openssl = X509_STORE_CTX_get_check_revocation(sample);
        X509_STORE_set_check_revocation(store, storewatch_openssl_impl_check_revocation);
    } else {
        storewatch_revocations_free(revocations);
        OPENSSL_free(lists);
    }
    X509_STORE_CTX_free(sample);
    return ok;
}

static inline int storewatch_openssl_impl_use_lists(X509_STORE *store,
                                                    const storewatch_generation *generation) {
    storewatch_revocations *revocations = NULL;
    const int code = storewatch_revocations_new(generation, &revocations);
    if (code != STOREWATCH_OK || revocations == NULL) {
        return code;
    }
    const storewatch_openssl_impl_lists *earlier = storewatch_openssl_impl_lists_of(store);
    if (earlier != NULL) {
        const bool is_same = earlier->revocations == revocations;
        storewatch_revocations_free(revocations);
        return is_same ? STOREWATCH_OK
                       : storewatch_fail("the hook shares one X509_STORE among contexts, which "
                                         "cannot drop an authority. Leave each context its own.");
    }
    return storewatch_openssl_impl_attach_lists(store, revocations)
               ? STOREWATCH_OK
               : storewatch_openssl_impl_refuse("the revocation lists");
}

#ifdef __cplusplus
}
#endif

#endif
