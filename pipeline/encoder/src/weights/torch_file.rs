//! `pytorch_model.bin`: a pickle that describes tensors, beside the storages that they view.

use std::collections::HashMap;
use std::io::Cursor;
use std::ops::Range;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use tch::Kind;
use zip::{CompressionMethod, ZipArchive};

use super::pickle::{self, Pickle, Storage, TensorView, Value};
use super::{Contents, StoredTensor};

const CUT_SHORT: &str = "the file is cut short";

/// The bytes of the file that each storage takes, by its key.
type StorageBytes = HashMap<Rc<str>, Range<usize>>;

pub(super) fn index(file: &[u8]) -> Result<Contents> {
    let (pickle, storages) =
        if file.starts_with(b"PK") { read_zip_layout(file)? } else { read_older_layout(file)? };
    let Value::Tensors(views) = pickle.value else { bail!("it is no dictionary of tensors") };
    let mut contents = Contents::default();
    for (name, view) in views {
        let kind = kind_of(&view.storage)?;
        if matches!(kind, Kind::Float | Kind::Double | Kind::Half | Kind::BFloat16) {
            let stored = locate(&view, kind, &storages)
                .with_context(|| format!("{} lies outside its storage", name.escape_debug()))?;
            contents.tensors.insert(name.to_string(), stored);
        }
    }
    Ok(contents)
}

/// Since PyTorch 1.6: an uncompressed archive of `NAME/data.pkl` and `NAME/data/KEY`.
fn read_zip_layout(file: &[u8]) -> Result<(Pickle, StorageBytes)> {
    let mut archive = ZipArchive::new(Cursor::new(file))
        .map_err(|error| anyhow!("this is not a whole archive ({error})"))?;
    let (mut pickle, mut storages) = (None, StorageBytes::new());
    for number in 0..archive.len() {
        let entry = archive.by_index_raw(number)?;
        ensure!(entry.compression() == CompressionMethod::Stored, "it was repacked, compressed");
        let start = entry.data_start().context(CUT_SHORT)? as usize;
        let bytes = start..start.saturating_add(entry.size() as usize);
        let mut data = file.get(bytes.clone()).context(CUT_SHORT)?;
        let name = String::from_utf8_lossy(entry.name_raw());
        if name.ends_with("/data.pkl") {
            pickle = Some(pickle::read(&mut data)?);
        } else if let Some((_, key)) = name.rsplit_once("/data/") {
            storages.insert(key.into(), bytes);
        }
    }
    Ok((pickle.context("the archive has no data.pkl")?, storages))
}

/// Before that: pickles of a magic number, a version, the system, the tensors and the storages'
/// keys, and then each storage after its length in elements.
fn read_older_layout(file: &[u8]) -> Result<(Pickle, StorageBytes)> {
    let mut rest = file;
    for _ in 0..3 {
        pickle::read(&mut rest)?;
    }
    let pickle = pickle::read(&mut rest)?;
    let Value::Texts(keys) = pickle::read(&mut rest)?.value else { bail!("it lists no storages") };
    let mut storages = StorageBytes::new();
    for key in keys {
        let storage = pickle.storages.iter().find(|storage| storage.key == key);
        let element_size = kind_of(storage.context("a storage has no type")?)?.elt_size_in_bytes();
        let (elements, data) = rest.split_first_chunk().context(CUT_SHORT)?;
        let length = (u64::from_le_bytes(*elements) as usize).saturating_mul(element_size);
        rest = data.get(length..).context(CUT_SHORT)?;
        storages.insert(key, file.len() - data.len()..file.len() - rest.len());
    }
    Ok((pickle, storages))
}

fn kind_of(storage: &Storage) -> Result<Kind> {
    Ok(match &*storage.class {
        "torch.FloatStorage" => Kind::Float,
        "torch.DoubleStorage" => Kind::Double,
        "torch.HalfStorage" => Kind::Half,
        "torch.BFloat16Storage" => Kind::BFloat16,
        "torch.LongStorage" => Kind::Int64,
        "torch.IntStorage" => Kind::Int,
        "torch.ByteStorage" | "torch.BoolStorage" => Kind::Uint8,
        class => bail!("it holds tensors of the unsupported type {}", class.escape_debug()),
    })
}

/// The bytes from a view's first element to its last, or `None` if its storage lacks them.
fn locate(view: &TensorView, kind: Kind, storages: &StorageBytes) -> Option<StoredTensor> {
    let storage = storages.get(&view.storage.key)?;
    let mut elements = 1_usize;
    for (&size, &stride) in view.shape.iter().zip(&view.strides) {
        let steps = usize::try_from(size).ok()?.saturating_sub(1);
        elements = elements.checked_add(steps.checked_mul(stride.try_into().ok()?)?)?;
    }
    let in_bytes = |elements: usize| elements.checked_mul(kind.elt_size_in_bytes());
    let start = storage.start.checked_add(in_bytes(view.offset.try_into().ok()?)?)?;
    let end = start.checked_add(in_bytes(elements)?)?;
    let (shape, strides) = (view.shape.clone(), Some(view.strides.clone()));
    (end <= storage.end).then_some(StoredTensor { kind, shape, strides, bytes: start..end })
}
