//! The operations that Java can ask for. A request is the name of one, then its arguments.

use super::connections::Connections;
use super::handles::{self, Object};
use super::upcall::Handler;
use super::wire::{Reader, Writer, garbled};
use super::{bundle, installer, status};
use crate::{
    Bundle, Error, ErrorCode, ReloadResult, Reloader, Result, Role, StoreKind, WatchedFile,
    counters,
};

pub(super) fn answer(request: &mut Reader<'_>, reply: &mut Writer) -> Result<()> {
    let operation = request.text()?;
    match operation {
        "reloader" => return open_reloader(request, reply),
        "meter" => return meter(request, reply),
        _ => {}
    }

    let handle = request.number()?;
    let object = handles::get(handle);
    match (object.as_deref(), operation) {
        (_, "free") => handles::free(handle),
        (
            None,
            "close" | "request_reload" | "plays" | "record_peer" | "release_connection"
            | "report_cut_off" | "succeed",
        ) => {}
        (None, _) => {
            let message = "it is closed. Build a new reloader, or register the bundle again.";
            return Err(Error::new(ErrorCode::Closed, message));
        }
        (Some(Object::Reloader(_, driver)), "run") => driver.run(),
        (Some(Object::Reloader(reloader, _)), _) => {
            on_reloader(reloader, operation, request, reply)?
        }
        (
            Some(Object::Bundle(bundle, connections)),
            "record_peer" | "open_connection" | "release_connection" | "report_cut_off" | "cut_off",
        ) => connections.answer(bundle, operation, request, reply)?,
        (Some(Object::Bundle(bundle, _)), "succeed") => {
            if let Some(Object::Bundle(former, _)) = handles::get(request.number()?).as_deref() {
                bundle.activity().succeed(former.activity());
            }
        }
        (Some(Object::Bundle(bundle, _)), _) => on_bundle(bundle, operation, request, reply)?,
        (Some(Object::File(file)), _) => on_file(file, operation, reply)?,
        (Some(Object::Subscription(subscription)), "close") => subscription.remove(),
        (Some(Object::Subscription(_)), _) => return Err(garbled()),
        (Some(Object::Editions(editions)), _) => editions.answer(operation, request, reply)?,
        (Some(Object::Errand(errand)), _) => {
            handles::free(handle);
            errand.lock().take().ok_or_else(garbled)?();
        }
    }
    Ok(())
}

fn open_reloader(request: &mut Reader<'_>, reply: &mut Writer) -> Result<()> {
    let mut builder = Reloader::builder();
    if let Some(window) = request.duration()? {
        builder = builder.refresh_window(window);
    }
    if let Some(timeout) = request.duration()? {
        builder = builder.timeout(timeout);
    }
    builder = builder.file_events(request.flag()?);
    let logger = Handler::read(request)?;
    builder = builder.logger(move |level, line| {
        // There is nowhere to tell of a logger that fails.
        let _ = logger.tell(|out| out.bytes(level.as_str()).bytes(line));
    });
    let (reloader, driver) = builder.build_polled()?;
    opened(reply, Object::Reloader(reloader, driver));
    Ok(())
}

fn meter(request: &mut Reader<'_>, reply: &mut Writer) -> Result<()> {
    let counters = counters(match request.flag()? {
        true => StoreKind::KeyStore,
        false => StoreKind::TrustStore,
    });
    let meter = match request.flag()? {
        true => counters.success,
        false => counters.failure,
    };
    let rates = [
        meter.mean_rate,
        meter.one_minute_rate,
        meter.five_minute_rate,
        meter.fifteen_minute_rate,
    ];
    reply.number(meter.count);
    rates.into_iter().fold(reply, Writer::fraction);
    Ok(())
}

fn on_reloader(
    reloader: &Reloader,
    operation: &str,
    request: &mut Reader<'_>,
    reply: &mut Writer,
) -> Result<()> {
    match operation {
        "bundle" => {
            let bundle = bundle::register(reloader, request)?;
            opened(reply, Object::Bundle(bundle, Connections::default()))
        }
        "file" => opened(reply, Object::File(register_file(reloader, request)?)),
        "on_role_change" => {
            let handler = Handler::read(request)?;
            let tell = move |role| Ok(handler.tell(|out| out.flag(role == Role::Primary))?);
            opened(reply, Object::Subscription(reloader.on_role_change(tell)))
        }
        "role" => reply.flag(reloader.role() == Role::Primary),
        "promote" => results(reply, &reloader.promote()?),
        "demote" => return reloader.demote(),
        "reload" => results(reply, &reloader.reload()?),
        "force_reload" => results(reply, &reloader.force_reload()?),
        "refresh_window" => reply.number(reloader.refresh_window().as_millis()),
        "set_refresh_window" => {
            return reloader.set_refresh_window(request.duration()?.ok_or_else(garbled)?);
        }
        "events_working" => reply.flag(reloader.events_working()),
        "last_check_age" => reply.number(reloader.last_check_age().as_millis()),
        "close" => return reloader.close(),
        _ => return Err(garbled()),
    };
    Ok(())
}

fn on_bundle(
    bundle: &Bundle,
    operation: &str,
    request: &mut Reader<'_>,
    reply: &mut Writer,
) -> Result<()> {
    match operation {
        "validate" => {
            let subscription = bundle.validate(installer::callback(Handler::read(request)?));
            opened(reply, Object::Subscription(subscription))
        }
        "on_reload" => {
            let subscription = bundle.on_reload(installer::callback(Handler::read(request)?))?;
            opened(reply, Object::Subscription(subscription))
        }
        "on_primary_reload" => {
            let callback = installer::callback(Handler::read(request)?);
            let subscription = bundle.on_primary_reload(callback)?;
            opened(reply, Object::Subscription(subscription))
        }
        "status" => {
            let most_peers = request.number()?.try_into().map_err(|_| garbled())?;
            status::write(reply, &bundle.status(), Some(&bundle.current()), most_peers)
        }
        "reload" => results(reply, &bundle.reload()?),
        "force_reload" => results(reply, &bundle.force_reload()?),
        "plays" => return request.usage().map(|usage| bundle.plays(usage)),
        "request_reload" => {
            bundle.request_reload();
            reply
        }
        "close" => return bundle.close(),
        _ => return Err(garbled()),
    };
    Ok(())
}

fn on_file(file: &WatchedFile, operation: &str, reply: &mut Writer) -> Result<()> {
    match operation {
        "content" => reply.bytes(file.current()),
        "status" => status::write(reply, &file.status(), None, 0),
        "reload" => results(reply, &file.reload()?),
        "close" => return file.close(),
        _ => return Err(garbled()),
    };
    Ok(())
}

fn register_file(reloader: &Reloader, request: &mut Reader<'_>) -> Result<WatchedFile> {
    let callback = |handler: Handler| move |bytes: &[u8]| Ok(handler.tell(|out| out.bytes(bytes))?);
    let mut builder = reloader.file(request.text()?, request.path()?);
    if request.flag()? {
        builder = builder.primary_only();
    }
    for handler in request.list(Handler::read)? {
        builder = builder.validate(callback(handler));
    }
    for handler in request.list(Handler::read)? {
        builder = builder.on_reload(callback(handler));
    }
    builder.register()
}

fn opened(reply: &mut Writer, object: Object) -> &mut Writer {
    reply.number(handles::add(object))
}

fn results<'a>(reply: &'a mut Writer, results: &[ReloadResult]) -> &'a mut Writer {
    reply.list(results, |out, result| {
        out.bytes(&result.bundle).bytes(result.store.name());
        out.path(result.path.as_deref());
        out.error(result.error.as_ref())
    })
}
