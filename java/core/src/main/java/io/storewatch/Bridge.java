package io.storewatch;

import io.storewatch.internal.Hold;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Every message to and from the native library. Only it and {@link StatusReader} know their layout.
 *
 * <p>src/jni is the other end. A request is the name of an operation and its arguments. A reply starts with an error,
 * which is the number 0 or else a code, a message and the number of its cause.
 */
final class Bridge {
    static {
        // A class whose initializer runs out of memory is lost for good, and this one is first needed to say so.
        ErrorCode.values();
    }

    private Bridge() {}

    // Reloaders

    static long openReloader(Duration refreshWindow, Duration timeout, boolean fileEvents, Upcalls.Group owner) {
        Wire.Writer out = request("reloader").duration(refreshWindow).duration(timeout);
        out.flag(fileEvents).number(owner.add(handler(in -> Log.write(in.text(), in.text()))));
        return call(out).number();
    }

    /** Runs the reloader's callbacks until it is closed. */
    static void run(long reloader) {
        call(request("run", reloader));
    }

    static Role role(long reloader) {
        return role(call(request("role", reloader)));
    }

    static List<ReloadResult> promote(long reloader, Function<String, Notes> notes) {
        return results(await(request("promote", reloader)), notes);
    }

    static void demote(long reloader) {
        JvmExit.await(() -> call(request("demote", reloader)));
    }

    static long onRoleChange(long reloader, Callback<? super Role> callback, Upcalls.Group owner) {
        long handler = owner.add(handler(in -> callback.accept(role(in))));
        return call(request("on_role_change", reloader).number(handler)).number();
    }

    static Duration refreshWindow(long reloader) {
        return Duration.ofMillis(call(request("refresh_window", reloader)).number());
    }

    static void setRefreshWindow(long reloader, Duration window) {
        call(request("set_refresh_window", reloader).duration(window));
    }

    static boolean eventsWorking(long reloader) {
        return call(request("events_working", reloader)).flag();
    }

    static long lastCheckAgeMs(long reloader) {
        return call(request("last_check_age", reloader)).number();
    }

    static MeterReading meter(StoreKind kind, boolean success) {
        Wire.Reader in = call(request("meter").flag(kind == StoreKind.KEY_STORE).flag(success));
        return new MeterReading(in.number(), in.fraction(), in.fraction(), in.fraction(), in.fraction());
    }

    // Bundles and files

    static long openBundle(long reloader, BundleSettings bundle, Upcalls.Group owner) {
        Wire.Writer out = request("bundle", reloader).text(bundle.name);
        out.flag(bundle.primaryOnly).flag(bundle.lenientStart);
        out.flag(bundle.strict).flag(bundle.strictRevocation).path(bundle.lastGoodDir);
        out.duration(bundle.handover).flag(bundle.disconnect);
        out.list(bundle.plays, usage -> out.text(usage.name()));
        out.list(bundle.requiredNames, out::text);
        out.list(bundle.requiredUsages, usage -> out.text(usage.name()));
        out.flag(bundle.requiresVerifiedChain);
        // The handler must not hold the settings, which hold the passwords.
        Callback<Candidate> prepare = bundle.prepare;
        out.number(owner.add(handler(in -> prepare(in, prepare))));
        out.number(owner.add(generationHandler(bundle.commit)));
        out.list(bundle.checks, check -> out.number(owner.add(generationHandler(check))));
        out.list(bundle.callbacks, callback -> out.number(owner.add(generationHandler(callback))));
        for (List<BundleSettings.Source> store : List.of(bundle.keyStore, bundle.trustStore, bundle.revocationList)) {
            out.list(store, source -> source(out, source.store, source.reader, owner));
        }
        return await(out).number();
    }

    static long validate(long bundle, Callback<Long> check, Upcalls.Group owner) {
        return subscribe(request("validate", bundle), check, owner);
    }

    static long onReload(long bundle, Callback<Long> callback, Upcalls.Group owner) {
        return subscribe(request("on_reload", bundle), callback, owner);
    }

    static long onPrimaryReload(long bundle, Callback<Long> callback, Upcalls.Group owner) {
        return subscribe(request("on_primary_reload", bundle), callback, owner);
    }

    static void requestReload(long bundle) {
        call(request("request_reload", bundle));
    }

    static void plays(long bundle, Usage usage) {
        call(request("plays", bundle).text(usage.name()));
    }

    static long openFile(
            long reloader,
            String name,
            Path path,
            boolean primaryOnly,
            List<Callback<? super byte[]>> checks,
            List<Callback<? super byte[]>> callbacks,
            Upcalls.Group owner) {
        Wire.Writer out = request("file", reloader).text(name).path(path).flag(primaryOnly);
        out.list(checks, check -> out.number(owner.add(handler(in -> check.accept(in.bytes())))));
        out.list(callbacks, callback -> out.number(owner.add(handler(in -> callback.accept(in.bytes())))));
        return await(out).number();
    }

    static byte[] content(long file) {
        return call(request("content", file)).bytes();
    }

    /** {@code mostPeers} limits the certificates that are listed for each authority. */
    static Status status(long bundleOrFile, Notes notes, int mostPeers) {
        Wire.Reader in = call(request("status", bundleOrFile).number(mostPeers));
        return new Status(StatusReader.read(in, Bridge::error), notes);
    }

    // Connections

    static void recordPeer(long bundle, List<byte[]> chain) {
        Wire.Writer out = request("record_peer", bundle);
        call(out.list(chain, out::bytes));
    }

    /** Returns why it is cut off at once, or null. */
    static String openConnection(long bundle, long id, boolean disconnects, List<byte[]> chain) {
        Wire.Writer out = request("open_connection", bundle).number(id).flag(disconnects);
        return call(out.list(chain, out::bytes)).text();
    }

    /** Has the bundle count as removed the authorities that only the former one has. Either may be closed. */
    static void succeed(long bundle, long former) {
        call(request("succeed", bundle).number(former));
    }

    static void releaseConnection(long bundle, long id) {
        call(request("release_connection", bundle).number(id));
    }

    static void reportCutOff(long bundle, long id) {
        call(request("report_cut_off", bundle).number(id));
    }

    /** Has the connections whose time has come logged, counted and closed. Returns the time of the next, or null. */
    static Instant cutOff(long bundle, Consumer<Long> close) {
        Wire.Reader in = call(request("cut_off", bundle));
        in.list(Wire.Reader::number).forEach(close);
        return in.optionalTime();
    }

    // Revocation lists

    /** Returns why the lists turn the chain away, or null. */
    static Rejection checkChain(long lists, long edition, List<byte[]> chain) {
        Wire.Writer out = request("check_chain", lists).number(edition);
        Wire.Reader in = call(out.list(chain, out::bytes));
        return in.flag() ? new Rejection(in.text(), in.flag()) : null;
    }

    static boolean hasCurrentList(long lists, long edition, byte[] certificate, byte[] issuer) {
        return call(request("has_current_list", lists)
                        .number(edition)
                        .bytes(certificate)
                        .bytes(issuer))
                .flag();
    }

    static boolean keepsEdition(long lists, long edition) {
        return call(request("keeps_edition", lists).number(edition)).flag();
    }

    static List<byte[]> lists(long lists, long edition) {
        return call(request("lists", lists).number(edition)).list(Wire.Reader::bytes);
    }

    // Any object

    /** {@code notes} gives those of a bundle by its name, or null. */
    static List<ReloadResult> reload(long handle, Function<String, Notes> notes) {
        return results(await(request("reload", handle)), notes);
    }

    static List<ReloadResult> forceReload(long handle, Function<String, Notes> notes) {
        return results(await(request("force_reload", handle)), notes);
    }

    static void close(long handle) {
        JvmExit.await(() -> call(request("close", handle)));
    }

    static void free(long handle) {
        call(request("free", handle));
    }

    // Parts of messages

    private static long subscribe(Wire.Writer request, Callback<Long> callback, Upcalls.Group owner) {
        return await(request.number(owner.add(generationHandler(callback)))).number();
    }

    private static Role role(Wire.Reader in) {
        return in.flag() ? Role.PRIMARY : Role.STANDBY;
    }

    private static StoreKind kind(Wire.Reader in) {
        return StoreKind.valueOf(in.text().toUpperCase(Locale.ROOT));
    }

    private static List<ReloadResult> results(Wire.Reader in, Function<String, Notes> notes) {
        List<ReloadResult> results =
                in.list(item -> new ReloadResult(item.text(), kind(item), item.path(), error(item), notes));
        results.removeIf(result -> !result.isWorthTelling());
        return List.copyOf(results);
    }

    private static StorewatchException error(Wire.Reader in) {
        long code = in.number();
        return code == 0 ? null : new StorewatchException(ErrorCode.of(code), in.text(), Upcalls.cause(in.number()));
    }

    private static void source(Wire.Writer out, Store store, JvmReader reader, Upcalls.Group owner) {
        out.path(store.path).bytes(store.bytes).path(store.successor).path(store.keyFile);
        out.secret(store.password).path(store.passwordFile);
        out.secret(store.keyPassword).path(store.keyPasswordFile).text(store.alias);
        out.flag(reader != null);
        if (reader != null) {
            out.number(owner.add(message -> read(new Wire.Reader(message), reader)));
            out.number(owner.add(message -> lendThread(new Wire.Reader(message).number())));
            out.flag(reader.always());
        }
    }

    /** The JVM may be slow to read a store, so that is kept off the thread that all bundles share. */
    private static byte[] lendThread(long errand) {
        byte[] started = new Wire.Writer().number(0).flag(true).finish();
        // The library waits for the new thread, so that must get there without allocating.
        byte[] run = request("run", errand).finish();
        new Upcalls.OwnThread(() -> exchange(run), "storewatch-reader").start();
        return started;
    }

    private static void prepare(Wire.Reader in, Callback<Candidate> prepare) throws Exception {
        Candidate candidate = new Candidate();
        candidate.id = in.number();
        candidate.number = in.number();
        candidate.forced = in.flag();
        candidate.keys = content(in);
        try {
            candidate.trust = content(in);
            for (long left = in.number(); left > 0; left--) {
                candidate.serverNames.put(in.text(), in.list(Wire.Reader::text));
            }
            if (in.flag()) {
                candidate.lists = in.number();
                candidate.edition = in.number();
                candidate.strictRevocation = in.flag();
            }
            candidate.distrusted = in.list(Wire.Reader::bytes);
            candidate.warnings = in.list(Wire.Reader::text);
            prepare.accept(candidate);
        } finally {
            candidate.keys.entries.wipe();
        }
    }

    private static Candidate.Content content(Wire.Reader in) {
        Candidate.Content content = new Candidate.Content();
        content.form = Candidate.Form.valueOf(in.text());
        if (content.form == Candidate.Form.READ_BY_JVM) {
            content.token = in.number();
        } else if (content.form == Candidate.Form.ENTRIES) {
            content.fromJks = in.flag();
            content.entries.keys.addAll(
                    in.list(key -> new Entries.Key(key.text(), key.bytes(), key.list(Wire.Reader::bytes))));
            content.entries.trusted.addAll(in.list(entry -> new Entries.Trusted(entry.text(), entry.bytes())));
        }
        return content;
    }

    private static byte[] read(Wire.Reader in, JvmReader reader) {
        JvmReader.Input input = new JvmReader.Input();
        Entries entries = new Entries();
        try {
            input.withKeys = kind(in) == StoreKind.KEY_STORE;
            input.detectedType = in.text();
            input.bytes = in.bytes();
            input.password = in.secret();
            input.keyPassword = in.secret();
            input.alias = in.text();
            long token = reader.read(input, entries);

            Wire.Writer out = new Wire.Writer().number(0);
            out.list(entries.keys, key -> out.text(key.alias).bytes(key.pkcs8).list(key.chain, out::bytes));
            out.list(entries.trusted, entry -> out.text(entry.alias).bytes(entry.der));
            return out.number(token).finish();
        } finally {
            input.wipe();
            entries.wipe();
        }
    }

    // The two ways across

    private static Upcalls.Handler generationHandler(Callback<Long> callback) {
        return handler(in -> callback.accept(in.number()));
    }

    private static Upcalls.Handler handler(Callback<Wire.Reader> callback) {
        return message -> {
            callback.accept(new Wire.Reader(message));
            return null;
        };
    }

    private static Wire.Writer request(String operation) {
        return new Wire.Writer().text(operation);
    }

    private static Wire.Writer request(String operation, long handle) {
        return request(operation).number(handle);
    }

    /** For a call that waits for callbacks. */
    private static Wire.Reader await(Wire.Writer request) {
        return JvmExit.await(() -> call(request))
                .orElseThrow(() -> new StorewatchException(
                        ErrorCode.TIMED_OUT, "a callback has called System.exit, and will never return."));
    }

    /** Returns the reply, or throws the error that it holds. */
    private static Wire.Reader call(Wire.Writer request) {
        byte[] message = request.finish();
        try {
            byte[] answer = exchange(message);
            if (answer == null) {
                throw new StorewatchException(
                        ErrorCode.UNAVAILABLE, "the JVM could not take a reply. Check its free memory.");
            }
            Wire.Reader reply = new Wire.Reader(answer);
            StorewatchException error = error(reply);
            if (error != null) {
                throw error;
            }
            return reply;
        } finally {
            Secrets.wipe(message);
        }
    }

    private static native byte[] exchange(byte[] request);

    /**
     * Called by the library, which wipes its copy of the reply and ours. A bare success is null, so that nothing can
     * run out of memory once the handler has done its work.
     */
    static byte[] dispatch(long handler, byte[] message) {
        try {
            return Upcalls.run(handler, message);
        } catch (Hold hold) {
            return new Wire.Writer()
                    .number(ErrorCode.HELD.number())
                    .text(hold.getMessage())
                    .number(0)
                    .finish();
        } catch (Throwable failure) {
            return new Wire.Writer()
                    .number(StorewatchException.codeOf(failure).number())
                    .text(Upcalls.describe(failure))
                    .number(Upcalls.keepCause(handler, failure))
                    .finish();
        } finally {
            Secrets.wipe(message);
        }
    }
}
