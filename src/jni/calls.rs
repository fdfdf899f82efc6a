//! The operations that Java can ask for. A request is the name of one, then its arguments.

use super::handles::{self, Object};
use super::wire::{Reader, Writer, garbled};
use super::{Handler, bundle, generation};
use crate::{
    Bundle, Error, ErrorCode, ReloadResult, Reloader, Result, Role, Status, StoreKind, WatchedFile,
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
        (None, "close" | "request_reload") => {}
        (None, _) => {
            let message = "it is closed. Build a new reloader, or register the bundle again.";
            return Err(Error::new(ErrorCode::Closed, message));
        }
        (Some(Object::Reloader(_, driver)), "run") => driver.run(),
        (Some(Object::Reloader(reloader, _)), _) => {
            on_reloader(reloader, operation, request, reply)?
        }
        (Some(Object::Bundle(bundle)), _) => on_bundle(bundle, operation, request, reply)?,
        (Some(Object::File(file)), _) => on_file(file, operation, reply)?,
        (Some(Object::Subscription(subscription)), "close") => subscription.remove(),
        (Some(Object::Subscription(_)), _) => return Err(garbled()),
    }
    Ok(())
}

fn open_reloader(request: &mut Reader<'_>, reply: &mut Writer) -> Result<()> {
    let mut builder = Reloader::builder();
    if request.flag()? {
        builder = builder.refresh_window(request.duration()?);
    }
    if request.flag()? {
        builder = builder.timeout(request.duration()?);
    }
    builder = builder.file_events(request.flag()?);
    let logger = request.handler()?;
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
    reply.list(&rates, |out, rate| out.fraction(*rate));
    Ok(())
}

fn on_reloader(
    reloader: &Reloader,
    operation: &str,
    request: &mut Reader<'_>,
    reply: &mut Writer,
) -> Result<()> {
    match operation {
        "bundle" => opened(reply, Object::Bundle(bundle::register(reloader, request)?)),
        "file" => opened(reply, Object::File(register_file(reloader, request)?)),
        "on_role_change" => {
            let handler = request.handler()?;
            let tell = move |role| handler.tell(|out| out.flag(role == Role::Primary));
            opened(reply, Object::Subscription(reloader.on_role_change(tell)))
        }
        "role" => reply.flag(reloader.role() == Role::Primary),
        "promote" => results(reply, &reloader.promote()?),
        "demote" => return reloader.demote(),
        "reload" => results(reply, &reloader.reload()?),
        "refresh_window" => reply.number(reloader.refresh_window().as_millis()),
        "set_refresh_window" => return reloader.set_refresh_window(request.duration()?),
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
            let subscription = bundle.validate(generation::callback(request.handler()?));
            opened(reply, Object::Subscription(subscription))
        }
        "on_reload" => {
            let subscription = bundle.on_reload(generation::callback(request.handler()?))?;
            opened(reply, Object::Subscription(subscription))
        }
        "on_primary_reload" => {
            let callback = generation::callback(request.handler()?);
            let subscription = bundle.on_primary_reload(callback)?;
            opened(reply, Object::Subscription(subscription))
        }
        "status" => status(reply, &bundle.status()),
        "leaf" => generation::first_to_expire(reply, &bundle.current()),
        "reload" => results(reply, &bundle.reload()?),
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
        "status" => status(reply, &file.status()),
        "reload" => results(reply, &file.reload()?),
        "close" => return file.close(),
        _ => return Err(garbled()),
    };
    Ok(())
}

fn register_file(reloader: &Reloader, request: &mut Reader<'_>) -> Result<WatchedFile> {
    let callback = |handler: Handler| move |bytes: &[u8]| handler.tell(|out| out.bytes(bytes));
    let mut builder = reloader.file(request.text()?, request.path()?);
    if request.flag()? {
        builder = builder.primary_only();
    }
    for handler in request.list(Reader::handler)? {
        builder = builder.validate(callback(handler));
    }
    for handler in request.list(Reader::handler)? {
        builder = builder.on_reload(callback(handler));
    }
    builder.register()
}

fn opened(reply: &mut Writer, object: Object) -> &mut Writer {
    reply.number(handles::add(object))
}

fn status<'a>(reply: &'a mut Writer, status: &Status) -> &'a mut Writer {
    reply.number(status.generation).flag(status.in_sync);
    reply.error(status.last_error.as_ref());
    reply.flag(status.last_reload.is_some());
    if let Some(time) = status.last_reload {
        reply.time(time);
    }
    reply.number(status.successes).number(status.failures)
}

fn results<'a>(reply: &'a mut Writer, results: &[ReloadResult]) -> &'a mut Writer {
    reply.list(results, |out, result| {
        out.bytes(&result.bundle).bytes(result.store.name());
        out.path(result.path.as_deref());
        out.error(result.error.as_ref())
    })
}
