//! Builds the frontend for the browser and leaves it in `OUT_DIR/site`, so that plain `cargo build` is enough.

use std::error::Error;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const TARGET: &str = "wasm32-unknown-unknown";

type Outcome<T> = Result<T, Box<dyn Error>>;

fn main() {
    if let Err(error) = build() {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}

fn build() -> Outcome<()> {
    let site = PathBuf::from(env::var("OUT_DIR")?).join("site");
    fs::create_dir_all(&site)?;
    println!("cargo::rerun-if-env-changed=PROFBOARD_SKIP_FRONTEND");
    let is_clippy = env::var("RUSTC_WORKSPACE_WRAPPER").is_ok_and(|wrapper| wrapper.contains("clippy"));
    if is_clippy || env::var_os("PROFBOARD_SKIP_FRONTEND").is_some() {
        return Ok(());
    }
    for source in ["../app", "api", "../Cargo.toml", "../Cargo.lock"] {
        println!("cargo::rerun-if-changed={source}");
    }
    let is_release = env::var("PROFILE")? == "release";
    let wasm = compile(&site, if is_release { "site-release" } else { "site-dev" })?;
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen
        .input_path(wasm)
        .out_name("app")
        .web(true)?
        .omit_default_module_path(false)
        .typescript(false)
        .remove_name_section(true)
        .generate(&site)?;
    // A file, because the content security policy allows no inline script.
    fs::write(site.join("start.js"), "import start from './app.js';\nawait start();\n")?;
    if is_release {
        for name in ["app.js", "app_bg.wasm"] {
            compress(&site, name)?;
        }
    }
    Ok(())
}

fn compile(site: &Path, profile: &str) -> Outcome<PathBuf> {
    let libraries = Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", TARGET]).output()?;
    if !Path::new(String::from_utf8(libraries.stdout)?.trim()).exists() {
        return Err(format!("the frontend needs Rust's WebAssembly target: run `rustup target add {TARGET}`").into());
    }
    // From target/PROFILE/build/PACKAGE-HASH/out/site. The hash changes, and with it would go the compiled Leptos.
    let target_dir = site.ancestors().nth(5).ok_or("OUT_DIR is not inside a target folder")?.join("site");
    let status = Command::new(env::var("CARGO")?)
        .args(["build", "--locked", "--package", "profboard-app", "--target", TARGET, "--profile", profile])
        .env("CARGO_TARGET_DIR", &target_dir)
        .env("CARGO_BUILD_BUILD_DIR", &target_dir)
        .env("RUSTFLAGS", "--cfg erase_components")
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    if !status.success() {
        return Err("the frontend did not compile; see the errors above".into());
    }
    Ok(target_dir.join(TARGET).join(profile).join("profboard-app.wasm"))
}

/// Browsers take Brotli, which is smaller, only from localhost and over HTTPS.
fn compress(site: &Path, name: &str) -> Outcome<()> {
    let plain = fs::read(site.join(name))?;
    let gzip = fs::File::create(site.join(format!("{name}.gzip")))?;
    let mut encoder = flate2::write::GzEncoder::new(gzip, flate2::Compression::best());
    encoder.write_all(&plain)?;
    encoder.finish()?;
    let mut brotli = fs::File::create(site.join(format!("{name}.br")))?;
    brotli::BrotliCompress(&mut &plain[..], &mut brotli, &Default::default())?;
    Ok(())
}
