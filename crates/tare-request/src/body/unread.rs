//! Finds what a body holds besides the fields that we read. APIs gain fields all the time, and a
//! large one is likely to be text for the model.

use serde_json::Value;

/// A field of more bytes than this is too large to be a setting.
const LARGEST_SETTING: usize = 200;

/// Fields that can be large and that no model reads, in lower case and without underscores.
const NOT_FOR_THE_MODEL: &str = "\
    anthropicbeta betas contextmanagement include labels logitbias provider safetysettings stop \
    stopsequences user safetyidentifier promptcachekey fallbacks fallbackcredittoken headers response";

/// The name of the first large field of `object` that is not among those that are `read`.
pub(super) fn first_unread(object: &Value, read: &[&str]) -> Option<String> {
    let plain = |key: &str| key.replace('_', "").to_ascii_lowercase();
    let is_known = |key: &str| {
        key.ends_with("metadata")
            || read.iter().any(|it| plain(it) == key)
            || NOT_FOR_THE_MODEL.split(' ').any(|it| it == key)
    };
    let mut unknown = object
        .as_object()?
        .iter()
        .filter(|(key, _)| !read.contains(&key.as_str()) && !is_known(&plain(key)));
    let (key, _) =
        unknown.find(|(key, value)| key.len() + value.to_string().len() > LARGEST_SETTING)?;
    Some(crate::label(key).unwrap_or_else(|| "unnamed".to_owned()))
}
