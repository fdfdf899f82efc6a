//! Registers the bundle that Java describes.

use std::sync::Arc;

use super::installer::{self, JavaInstaller};
use super::reader;
use super::upcall::Handler;
use super::wire::Reader;
use crate::material::formats::Input;
use crate::runtime::source::Successor;
use crate::{Bundle, BundleBuilder, Reloader, Result, Store};

pub(super) fn register(reloader: &Reloader, request: &mut Reader<'_>) -> Result<Bundle> {
    let mut builder = reloader.bundle(request.text()?);
    if request.flag()? {
        builder = builder.primary_only();
    }
    let is_lenient = request.flag()?;
    if is_lenient {
        builder = builder.lenient_start();
    }
    builder = options(builder, request)?;

    let installer = JavaInstaller::new(Handler::read(request)?, Handler::read(request)?);
    builder = builder.installer(installer.clone());
    for handler in request.list(Handler::read)? {
        builder = builder.validate(installer::callback(handler));
    }
    for handler in request.list(Handler::read)? {
        builder = builder.on_reload(installer::callback(handler));
    }

    let lenient_until = is_lenient.then_some(installer);
    for set in [
        BundleBuilder::key_store,
        BundleBuilder::trust_store,
        BundleBuilder::revocation_list,
    ] {
        let sources = request.list(|request| source(request, lenient_until.clone()))?;
        if let Some(store) = sources.into_iter().reduce(Store::and) {
            builder = set(builder, store);
        }
    }
    builder.register()
}

fn options(mut builder: BundleBuilder, request: &mut Reader<'_>) -> Result<BundleBuilder> {
    builder = builder.strict(request.flag()?);
    builder = builder.strict_revocation(request.flag()?);
    if let Some(folder) = request.optional_path()? {
        builder = builder.last_good_dir(folder);
    }
    builder = builder.handover(request.duration()?.unwrap_or_default());
    builder = builder.disconnect(request.flag()?);
    for usage in request.list(Reader::usage)? {
        builder = builder.plays(usage);
    }
    for name in request.list(Reader::text)? {
        builder = builder.require_name(name);
    }
    for usage in request.list(Reader::usage)? {
        builder = builder.require_usage(usage);
    }
    if request.flag()? {
        builder = builder.require_verified_chain();
    }
    Ok(builder)
}

/// The source is read leniently until the first commit of `lenient_until`.
fn source(request: &mut Reader<'_>, lenient_until: Option<JavaInstaller>) -> Result<Store> {
    let (path, bytes) = (request.optional_path()?, request.optional_bytes()?);
    let mut store = path.map_or_else(|| Store::from_bytes(bytes.unwrap_or_default()), Store::at);
    store.0.successor = request.optional_path()?.map(Successor::at);
    if let Some(path) = request.optional_path()? {
        store = store.key_file(path);
    }
    if let Some(password) = request.optional_text()? {
        store = store.password(password);
    }
    if let Some(path) = request.optional_path()? {
        store = store.password_file(path);
    }
    if let Some(password) = request.optional_text()? {
        store = store.key_password(password);
    }
    if let Some(path) = request.optional_path()? {
        store = store.key_password_file(path);
    }
    if let Some(alias) = request.optional_text()? {
        store = store.alias(alias);
    }
    if !request.flag()? {
        return Ok(store);
    }

    let (handler, lender) = (Handler::read(request)?, Handler::read(request)?);
    let always = request.flag()?;
    let read = move |kind, input: &Input<'_>| {
        let is_lenient = lenient_until.as_ref().is_some_and(|it| !it.has_committed());
        reader::read(handler, kind, input, always, is_lenient)
    };
    let lend_thread = move |errand| reader::lend_thread(lender, errand);
    Ok(store.host_reader(Arc::new(read), always, Arc::new(lend_thread)))
}
