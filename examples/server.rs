//! A TLS server on loopback that follows its stores, and greets each client with one byte.
//!
//! It reads `KEY_STORE`, and where they are set `KEY_FILE`, `STORE_PASSWORD`, `TRUST_STORE` and
//! `REVOCATION_LIST`. With a trust store, clients need a certificate.

use std::env;
use std::error::Error;
use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use storewatch::tls::rustls::{ServerConfig, ServerConnection, StreamOwned};
use storewatch::{Bundle, Reloader, Store, tls};

fn main() -> ExitCode {
    let Err(error) = serve() else {
        return ExitCode::SUCCESS;
    };
    eprintln!("{error}");
    ExitCode::FAILURE
}

fn serve() -> Result<(), Box<dyn Error>> {
    let reloader = Reloader::builder()
        .logger(|level, message| eprintln!("{level} {message}"))
        .build()?;
    let configs = tls::server(&register(&reloader)?).build()?;

    let listener = TcpListener::bind("127.0.0.1:0")?;
    println!("PORT {}", listener.local_addr()?.port());
    for socket in listener.incoming() {
        if let Err(error) = greet(socket?, configs.current()) {
            eprintln!("a connection failed: {error}");
        }
    }
    Ok(())
}

fn register(reloader: &Reloader) -> Result<Bundle, Box<dyn Error>> {
    let mut keys = Store::at(env::var_os("KEY_STORE").ok_or("set KEY_STORE")?);
    if let Some(path) = env::var_os("KEY_FILE") {
        keys = keys.key_file(path);
    }
    if let Ok(password) = env::var("STORE_PASSWORD") {
        keys = keys.password(&password);
    }
    let mut bundle = reloader.bundle("server").key_store(keys);
    if let Some(path) = env::var_os("TRUST_STORE") {
        bundle = bundle.trust_store(Store::at(path));
    }
    if let Some(path) = env::var_os("REVOCATION_LIST") {
        bundle = bundle.revocation_list(Store::at(path));
    }
    Ok(bundle.register()?)
}

fn greet(socket: TcpStream, config: Arc<ServerConfig>) -> Result<(), Box<dyn Error>> {
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(Duration::from_secs(5)))?;
    let mut stream = StreamOwned::new(ServerConnection::new(config)?, socket);
    stream.write_all(b"!")?;
    stream.conn.send_close_notify();
    Ok(stream.flush()?)
}
