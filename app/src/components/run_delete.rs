//! Deleting runs, and bringing them back.

use profboard_api::{Run, format};

use super::Toasts;
use crate::client;

/// Deletes at once, and offers to undo it.
pub fn delete_runs(toasts: Toasts, ids: Vec<String>, afterwards: impl FnOnce() + 'static) {
    toasts.change(async move {
        for id in &ids {
            client::delete(&format!("runs/{id}")).await?;
        }
        afterwards();
        let text = format!("Deleted {}.", format::counted(ids.len() as u64, "run"));
        toasts.offer_undo(text, move || restore_runs(toasts, ids.clone(), || ()));
        Ok(())
    });
}

pub fn restore_runs(toasts: Toasts, ids: Vec<String>, afterwards: impl FnOnce() + 'static) {
    toasts.change(async move {
        for id in &ids {
            let id = String::from(js_sys::encode_uri_component(id));
            client::post::<Run>(&format!("runs/{id}/restore"), &()).await?;
        }
        afterwards();
        toasts.say(format!("Restored {}.", format::counted(ids.len() as u64, "run")));
        Ok(())
    });
}
