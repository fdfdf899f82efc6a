//! Registers the bundle that Java describes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::upcall::Handler;
use super::wire::Reader;
use super::{installer, reader};
use crate::material::formats::Input;
use crate::runtime::hook::Commit;
use crate::{Bundle, BundleBuilder, ErrorCode, Generation, Reloader, Result, Store, guard};

pub(super) fn register(reloader: &Reloader, request: &mut Reader<'_>) -> Result<Bundle> {
    let mut builder = reloader.bundle(request.text()?);
    if request.flag()? {
        builder = builder.primary_only();
    }
    let lenient = request.flag()?;
    if lenient {
        builder = builder.lenient_start();
    }

    // The number of the generation that Java serves.
    let published = Arc::new(AtomicU64::new(0));
    builder = mirror_generations(builder, request, &published)?;
    for handler in request.list(Handler::read)? {
        builder = builder.validate(installer::callback(handler));
    }
    for handler in request.list(Handler::read)? {
        builder = builder.on_reload(installer::callback(handler));
    }

    for set in [
        BundleBuilder::key_store,
        BundleBuilder::trust_store,
        BundleBuilder::revocation_list,
    ] {
        if !request.flag()? {
            continue;
        }
        let mut store = store(request)?;
        if request.flag()? {
            let (handler, published) = (Handler::read(request)?, Arc::clone(&published));
            let read = move |kind, input: &Input<'_>| {
                let is_start = published.load(Ordering::Acquire) == 0;
                reader::read(handler, kind, input, lenient && is_start)
            };
            store = store.host_reader(Arc::new(read), request.flag()?, Arc::new(|errand| errand()));
        }
        builder = set(builder, store);
    }
    builder.register()
}

/// Java builds each candidate as the first check, so what the JVM cannot use is refused.
fn mirror_generations(
    builder: BundleBuilder,
    request: &mut Reader<'_>,
    published: &Arc<AtomicU64>,
) -> Result<BundleBuilder> {
    let (prepare, swap) = (
        Handler::read(request)?,
        installer::callback(Handler::read(request)?),
    );
    let (at_prepare, at_swap) = (Arc::clone(published), Arc::clone(published));
    let builder = builder.validate(move |candidate| {
        let published = at_prepare.load(Ordering::Acquire);
        let has_predecessor = published > 0 && published + 1 == candidate.number();
        Ok(prepare.tell(|out| installer::candidate(out, candidate, has_predecessor))?)
    });
    let swap = Arc::new(swap);
    Ok(builder.installer(move |candidate: &Generation| {
        let (swap, at_swap, generation) = (swap.clone(), at_swap.clone(), candidate.clone());
        let commit: Commit = Box::new(move || {
            guard::callback(ErrorCode::CallbackFailed, || swap(&generation))?;
            at_swap.store(generation.number(), Ordering::Release);
            Ok(())
        });
        Ok(commit)
    }))
}

fn store(request: &mut Reader<'_>) -> Result<Store> {
    let (path, bytes) = (request.optional_path()?, request.optional_bytes()?);
    let mut store = path.map_or_else(|| Store::from_bytes(bytes.unwrap_or_default()), Store::at);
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
    Ok(store)
}
