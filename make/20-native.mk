# The C and C++ interfaces: the header, installing, and tests on what is installed.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
# Where `install` finds the libraries and the command. It builds only the default, if that is missing
# or stale, so `make native && sudo make install` never runs Cargo as root.
BUILT ?= target/release
# A JNI library that links the archive has a JNI_OnLoad of its own.
COPY_ARCHIVE ?= objcopy --localize-symbol=JNI_OnLoad

SONAME := libstorewatch.so.1
RUST_SOURCES := Cargo.toml Cargo.lock build.rs $(shell find src -type f)
C_SOURCES := $(shell find bindings tests/c tests/cpp -name '*.[ch]' -o -name '*.[ch]pp')

# The pkg-config and CMake files find everything from their own place, so a prefix can be moved.
FILL_IN = sed -e 's|@VERSION@|$(VERSION)|' -e 's|@SONAME@|$(SONAME)|' \
	-e "s|@LIB_TO_INCLUDE@|$$(realpath -ms --relative-to='$(LIBDIR)' '$(INCLUDEDIR)')|"

LINTS += lint-c
TESTS += test-c
.PHONY: install header test-c lint-c format-c lint-features

install: $(BUILT)/libstorewatch.a ## The libraries, headers and command, under DESTDIR and PREFIX
	install -D -t '$(DESTDIR)$(BINDIR)' $(BUILT)/storewatch
	install -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)' \
		include/storewatch.h bindings/c/storewatch_openssl.h bindings/cpp/storewatch.hpp
	install -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)/storewatch' \
		bindings/c/storewatch/*.h bindings/cpp/storewatch/*.hpp
	install -D $(BUILT)/libstorewatch.so '$(DESTDIR)$(LIBDIR)/$(SONAME)'
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libstorewatch.so'
	$(COPY_ARCHIVE) $< '$(DESTDIR)$(LIBDIR)/libstorewatch.a'
	chmod 644 '$(DESTDIR)$(LIBDIR)/libstorewatch.a'
	$(FILL_IN) bindings/c/storewatch.pc.in | \
		install -D -m 644 /dev/stdin '$(DESTDIR)$(LIBDIR)/pkgconfig/storewatch.pc'
	for file in storewatch-config.cmake storewatch-config-version.cmake; do \
		$(FILL_IN) bindings/c/$$file.in | \
			install -D -m 644 /dev/stdin '$(DESTDIR)$(LIBDIR)/cmake/storewatch/'$$file || exit; \
	done

target/release/libstorewatch.a: $(RUST_SOURCES)
	$(CARGO) build --release --locked
	touch $@

header: ## Update include/storewatch.h after a change in src/ffi
	cp "$$($(CARGO) build --release --locked --message-format=json-render-diagnostics | \
		sed -n 's|.*"out_dir":"\([^"]*/storewatch-[^"/]*/out\)".*|\1|p')/storewatch.h" include

# Staged under DESTDIR and used from there, which is not where PREFIX says: so moving is tested too.
test-c: require-rust+test native
	stage=$$(mktemp -d) && trap 'rm -rf "$$stage"' EXIT && \
		$(MAKE) --silent install DESTDIR="$$stage" PREFIX=/opt/storewatch && \
		tests/c/run "$$stage/opt/storewatch"

lint-c:
	$(call optional,clang-format) --dry-run --Werror $(C_SOURCES)
	$(call optional,cppcheck) --quiet --error-exitcode=1 --enable=warning,performance,portability --inline-suppr \
		-Iinclude -Ibindings/c -Ibindings/cpp -Itests/c '-DSTACK_OF(type)=void' \
		$(filter %.c %.cpp,$(C_SOURCES))

format-c:
	clang-format -i $(C_SOURCES)

# Not part of `lint`: each set of features compiles the macro crates again.
lint-features: ## Clippy with no Cargo feature, and with each alone
	for features in '' c-api cli jni; do \
		$(CARGO) clippy --release --locked --no-default-features --features "$$features" \
			-- -D warnings || exit; \
	done

# The servers behind tests/hosts/run.
target/hosts/c/server: bindings/c/examples/server.c $(filter bindings/%.h,$(C_SOURCES)) \
		include/storewatch.h target/release/libstorewatch.a
	mkdir -p $(@D)
	$(CC) -O2 -Iinclude -Ibindings/c $< target/release/libstorewatch.a \
		$$(pkg-config --cflags --libs openssl) -lpthread -ldl -lm -o $@

target/hosts/rust/server: examples/server.rs $(RUST_SOURCES)
	$(CARGO) build --release --locked --example server
	install -D target/release/examples/server $@
