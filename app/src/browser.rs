//! Small services of the browser.

use leptos::prelude::*;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, BlobPropertyBag, HtmlAnchorElement, HtmlDocument, HtmlTextAreaElement, Url};

pub fn set_title(page: &str) {
    document().set_title(&format!("{page} · profboard"));
}

pub fn download(file_name: &str, media_type: &str, contents: &str) {
    let save = || -> Result<(), JsValue> {
        let options = BlobPropertyBag::new();
        options.set_type(media_type);
        let blob = Blob::new_with_str_sequence_and_options(&js_sys::Array::of1(&contents.into()), &options)?;
        let anchor: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
        anchor.set_href(&Url::create_object_url_with_blob(&blob)?);
        anchor.set_download(file_name);
        anchor.click();
        Url::revoke_object_url(&anchor.href())
    };
    if let Err(error) = save() {
        leptos::logging::error!("cannot save {file_name}: {error:?}");
    }
}

/// Whether the text reached the clipboard.
pub async fn copy(text: &str) -> bool {
    if window().is_secure_context() && JsFuture::from(window().navigator().clipboard().write_text(text)).await.is_ok() {
        return true;
    }
    // A team server on plain HTTP has no clipboard API.
    let by_selection = || -> Result<bool, JsValue> {
        let field: HtmlTextAreaElement = document().create_element("textarea")?.unchecked_into();
        field.set_value(text);
        field.set_class_name("offscreen");
        document().body().ok_or(JsValue::NULL)?.append_child(&field)?;
        field.select();
        let copied = document().unchecked_into::<HtmlDocument>().exec_command("copy");
        field.remove();
        copied
    };
    by_selection().unwrap_or(false)
}

/// Where a setting is kept.
#[derive(Clone, Copy)]
pub enum Kept {
    InBrowser,
    InTab,
}

impl Kept {
    fn storage(self) -> Option<web_sys::Storage> {
        match self {
            Self::InBrowser => window().local_storage().ok()?,
            Self::InTab => window().session_storage().ok()?,
        }
    }

    pub fn get(self, name: &str) -> Option<String> {
        self.storage()?.get_item(name).ok()?.filter(|value| !value.is_empty())
    }

    /// An empty value is none.
    pub fn set(self, name: &str, value: &str) {
        self.storage().iter().for_each(|storage| drop(storage.set_item(name, value)));
    }
}

/// A file name or a link parameter made from a title.
pub fn slug(title: &str) -> String {
    let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}

/// Scrolls no further than it takes to bring an element into view.
pub fn reveal(element: &web_sys::Element) {
    let options = web_sys::ScrollIntoViewOptions::new();
    options.set_block(web_sys::ScrollLogicalPosition::Nearest);
    element.scroll_into_view_with_scroll_into_view_options(&options);
}

pub fn has_selected_text() -> bool {
    window().get_selection().ok().flatten().is_some_and(|selection| !selection.is_collapsed())
}
