//! The browser frontend. It knows the server only through the public JSON API.

mod account;
mod address;
mod browser;
mod client;
mod components;
mod pages;
mod project;
mod shell;

fn main() {
    console_error_panic_hook::set_once();
    leptos::mount::mount_to_body(shell::App);
}
