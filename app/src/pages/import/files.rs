//! The files that the user picked or dropped, each with its relative path.

use js_sys::{Array, Function, Promise, Reflect};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{DataTransfer, File, FileSystemDirectoryEntry, FileSystemEntry, FileSystemFileEntry, HtmlInputElement};

pub type Files = Vec<(String, File)>;
/// Or the path of what could not be read: importing the rest could pass part of a run for the whole.
pub type Picked = Result<Files, String>;

pub fn from_input(input: &HtmlInputElement) -> Picked {
    let files = input.files().map(|list| (0..list.length()).filter_map(|index| list.get(index)).collect::<Vec<_>>());
    // So that picking the same folder again is a change.
    input.set_value("");
    let with_path = |file: File| {
        let path = Reflect::get(&file, &"webkitRelativePath".into()).ok().and_then(|path| path.as_string());
        (path.filter(|path| !path.is_empty()).unwrap_or_else(|| file.name()), file)
    };
    Ok(files.unwrap_or_default().into_iter().map(with_path).filter(|(path, _)| !path.contains("/.git/")).collect())
}

/// A drop's items are gone once its event ends, so they are taken at once and walked afterwards.
pub fn from_drop(data: &DataTransfer) -> impl Future<Output = Picked> + use<> {
    let (mut pending, mut files) = (Vec::new(), Files::new());
    let items = data.items();
    for item in (0..items.length()).filter_map(|index| items.get(index)) {
        match item.webkit_get_as_entry() {
            Ok(Some(entry)) => pending.push(entry),
            _ => files.extend(item.get_as_file().ok().flatten().map(|file| (file.name(), file))),
        }
    }
    async move {
        while let Some(entry) = pending.pop() {
            let path = entry.full_path().trim_start_matches('/').to_owned();
            if entry.is_file() {
                let entry: FileSystemFileEntry = entry.unchecked_into();
                let file = settled(|done, failed| entry.file_with_callback_and_callback(done, failed)).await;
                files.push((path.clone(), file.map_err(|_| path)?.unchecked_into()));
            } else if entry.name() != ".git" {
                pending.extend(children(entry.unchecked_into()).await.map_err(|_| path)?);
            }
        }
        Ok(files)
    }
}

async fn children(folder: FileSystemDirectoryEntry) -> Result<Vec<FileSystemEntry>, JsValue> {
    let (reader, mut entries) = (folder.create_reader(), Vec::new());
    // Each call gives at most a hundred.
    loop {
        let batch = settled(|done, failed| drop(reader.read_entries_with_callback_and_callback(done, failed))).await?;
        let batch: Array = batch.unchecked_into();
        if batch.length() == 0 {
            return Ok(entries);
        }
        entries.extend(batch.iter().map(JsCast::unchecked_into::<FileSystemEntry>));
    }
}

fn settled(call: impl Fn(&Function, &Function)) -> JsFuture {
    Promise::new(&mut |done, failed| call(&done, &failed)).into()
}
