// Where a store and its passwords come from.

#ifndef STOREWATCH_STORE_HPP
#define STOREWATCH_STORE_HPP

#include <vector>

#include <storewatch/detail.hpp>

namespace storewatch {

/// A file or folder to follow, or fixed bytes. What it holds is wiped when its last copy goes.
class Store {
public:
    static Store at(const std::string &path) { return Store().with(&Store::path_, path); }

    /// A store that is already in memory, and so never changes.
    static Store from_bytes(std::string_view bytes) {
        Store store;
        store.bytes_ = wiped_copy(bytes);
        return store;
    }

    /// The authorities that the operating system trusts; see STOREWATCH_SYSTEM_ROOTS.
    static Store system() {
        Store store;
        store.flags_ = STOREWATCH_SYSTEM_ROOTS;
        return store;
    }

    /// Adds a source, which keeps its own settings. Later settings belong to the first source.
    [[nodiscard]] Store and_(const Store &other) const {
        Store store = *this;
        store.others_.push_back(other);
        return store;
    }

    /// The file with the private key, when it is kept apart from the certificates.
    [[nodiscard]] Store key_file(const std::string &path) const {
        return with(&Store::key_file_, path);
    }

    /// The store's password. It opens the keys too, unless they are given their own.
    [[nodiscard]] Store password(std::string_view password) const {
        return with(&Store::password_, password);
    }

    /// In place of password(): a file with it, followed like the store.
    [[nodiscard]] Store password_file(const std::string &path) const {
        return with(&Store::password_file_, path);
    }

    /// The password of the keys, when it is not the store's.
    [[nodiscard]] Store key_password(std::string_view password) const {
        return with(&Store::key_password_, password);
    }

    /// In place of key_password(): a file with it, followed like the store.
    [[nodiscard]] Store key_password_file(const std::string &path) const {
        return with(&Store::key_password_file_, path);
    }

    /// Uses only the entry with this alias.
    [[nodiscard]] Store alias(std::string_view alias) const { return with(&Store::alias_, alias); }

private:
    friend class BundleBuilder;
    using Text = std::shared_ptr<const std::string>;

    Store() = default;

    Store with(Text Store::*field, std::string_view text) const {
        Store store = *this;
        store.*field = wiped_copy(detail::without_nul(text));
        return store;
    }

    static Text wiped_copy(std::string_view text) {
        auto wipe = [](std::string *copy) {
            for (volatile char &character : *copy) {
                character = '\0';
            }
            delete copy;
        };
        return Text(new std::string(text), wipe);
    }

    /// Every source, each pointing to the next. They borrow from this store.
    std::vector<storewatch_store> to_c() const {
        std::vector<storewatch_store> sources{own_source()};
        for (const Store &other : others_) {
            const std::vector<storewatch_store> more = other.to_c();
            sources.insert(sources.end(), more.begin(), more.end());
        }
        for (size_t i = 1; i < sources.size(); i++) {
            sources[i - 1].next = &sources[i];
        }
        return sources;
    }

    storewatch_store own_source() const {
        auto c_str = [](const Text &text) { return text ? text->c_str() : nullptr; };
        storewatch_store store{};
        store.size = sizeof store;
        store.path = c_str(path_);
        if (bytes_) {
            store.bytes = {reinterpret_cast<const uint8_t *>(bytes_->data()), bytes_->size()};
        }
        store.key_file = c_str(key_file_);
        store.password = c_str(password_);
        store.password_file = c_str(password_file_);
        store.key_password = c_str(key_password_);
        store.key_password_file = c_str(key_password_file_);
        store.alias = c_str(alias_);
        store.flags = flags_;
        return store;
    }

    Text path_, bytes_, key_file_, alias_;
    Text password_, password_file_, key_password_, key_password_file_;
    uint64_t flags_ = 0;
    std::vector<Store> others_;
};

} // namespace storewatch

#endif
