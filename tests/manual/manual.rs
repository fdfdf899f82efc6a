//! What surrounds the examples of docs/rust.md. The script beside this file puts them in.

type Result = std::result::Result<(), Box<dyn std::error::Error>>;

fn main() -> Result {
    let mut is_kept_open = false;
    serve(&mut is_kept_open)?;
    assert!(is_kept_open);
    for example in [folders, guards, callbacks] {
        let reloader = storewatch::Reloader::builder().build()?;
        example(&reloader)?;
        reloader.close()?;
    }
    Ok(())
}

fn serve(is_kept_open: &mut bool) -> Result {
    // BLOCK tls::server(
    assert!(connection.is_handshaking());
    assert_eq!(bundle.current().revocation_lists().len(), 1);
    // BLOCK record_peer(
    *is_kept_open = true;
    Ok(reloader.close()?)
}

fn folders(reloader: &storewatch::Reloader) -> Result {
    use storewatch::Store;
    // BLOCK Store::system()
    assert!(bundle.current().trusted().len() > 1);
    Ok(())
}

fn guards(reloader: &storewatch::Reloader) -> Result {
    use storewatch::Store;
    // BLOCK last_good_dir(
    assert!(bundle.status().in_sync);
    Ok(())
}

fn callbacks(reloader: &storewatch::Reloader) -> Result {
    use storewatch::Store;
    // BLOCK .validate(
    assert_eq!(bundle.current().number(), 1);
    Ok(())
}
