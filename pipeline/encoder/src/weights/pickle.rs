//! Reads the pickles that `torch.save` writes for a dictionary of tensors. It builds plain data
//! and calls nothing: a pickle that asks for anything but dictionaries and tensors is refused.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};

use super::pickle_opcodes::*;

const MALFORMED: &str = "its pickle is malformed";

/// No value holds a value of unbounded depth, so that a damaged file cannot overflow the stack.
#[derive(Clone)]
pub enum Value {
    Integer(i64),
    Text(Rc<str>),
    /// A class or function, as `module.name`.
    Global(Rc<str>),
    Integers(Rc<[i64]>),
    /// A tuple of anything else. Those inside it are dropped.
    Tuple(Rc<[Value]>),
    /// A list, of which only the texts are kept.
    Texts(Vec<Rc<str>>),
    /// A dictionary, of which only the tensors are kept.
    Tensors(Vec<(Rc<str>, Rc<TensorView>)>),
    Storage(Storage),
    Tensor(Rc<TensorView>),
    /// A value that says nothing about tensors.
    Other,
}

#[derive(Clone)]
pub struct Storage {
    /// Such as `torch.FloatStorage`.
    pub class: Rc<str>,
    pub key: Rc<str>,
}

/// A tensor's place in its storage, in elements.
pub struct TensorView {
    pub storage: Storage,
    pub offset: i64,
    pub shape: Vec<i64>,
    pub strides: Vec<i64>,
}

/// A pickle's value, and every storage that it mentions.
pub struct Pickle {
    pub value: Value,
    pub storages: Vec<Storage>,
}

/// Reads one pickle, and moves `input` past it.
pub fn read(input: &mut &[u8]) -> Result<Pickle> {
    let mut machine = Machine { input, ..Machine::default() };
    while machine.step()? {}
    *input = machine.input;
    Ok(Pickle { value: machine.pop()?, storages: machine.storages })
}

#[derive(Default)]
struct Machine<'a> {
    input: &'a [u8],
    stack: Vec<Value>,
    marks: Vec<usize>,
    memo: HashMap<usize, Value>,
    storages: Vec<Storage>,
}

impl<'a> Machine<'a> {
    /// Runs one opcode. Returns false at the end.
    fn step(&mut self) -> Result<bool> {
        let value = match self.take(1)?[0] {
            STOP => return Ok(false),
            NONE | NEWTRUE | NEWFALSE => Value::Other,
            BINFLOAT => self.take(8).map(|_| Value::Other)?,
            BININT1 => Value::Integer(self.unsigned(1)? as i64),
            BININT2 => Value::Integer(self.unsigned(2)? as i64),
            BININT => Value::Integer((self.unsigned(4)? as i32).into()),
            LONG1 => long(self.counted(1)?),
            BINUNICODE | BINSTRING => text(self.counted(4)?),
            SHORT_BINUNICODE | SHORT_BINSTRING => text(self.counted(1)?),
            GLOBAL => global(&self.line()?, &self.line()?),
            STACK_GLOBAL => self.stack_global()?,
            EMPTY_DICT => Value::Tensors(Vec::new()),
            EMPTY_LIST => Value::Texts(Vec::new()),
            EMPTY_TUPLE => tuple(Vec::new()),
            TUPLE => tuple(self.pop_to_mark()?),
            code @ TUPLE1..=TUPLE3 => tuple(self.pop_many(usize::from(code - TUPLE1) + 1)?),
            BINGET => self.recall(1)?,
            LONG_BINGET => self.recall(4)?,
            BINPERSID => self.storage()?,
            REDUCE => rebuild(&self.pop_many(2)?)?,
            code => return self.step_without_value(code).map(|()| true),
        };
        self.stack.push(value);
        Ok(true)
    }

    fn step_without_value(&mut self, code: u8) -> Result<()> {
        match code {
            PROTO => self.take(1).map(drop),
            FRAME => self.take(8).map(drop),
            BUILD => self.pop().map(drop),
            BINPUT => self.unsigned(1).and_then(|key| self.remember(key)),
            LONG_BINPUT => self.unsigned(4).and_then(|key| self.remember(key)),
            MEMOIZE => self.remember(self.memo.len()),
            APPEND => self.pop_many(1).and_then(|items| self.extend(&items)),
            SETITEM => self.pop_many(2).and_then(|items| self.extend(&items)),
            APPENDS | SETITEMS => self.pop_to_mark().and_then(|items| self.extend(&items)),
            MARK => {
                self.marks.push(self.stack.len());
                Ok(())
            }
            _ => bail!("it is no dictionary of tensors (pickle opcode {code:#04x})"),
        }
    }

    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.input.split_off(..length).context("the file is cut short")
    }

    fn unsigned(&mut self, length: usize) -> Result<usize> {
        Ok(self.take(length)?.iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte)))
    }

    /// Bytes that follow their own length, which is `width` bytes wide.
    fn counted(&mut self, width: usize) -> Result<&'a [u8]> {
        let length = self.unsigned(width)?;
        self.take(length)
    }

    fn line(&mut self) -> Result<String> {
        let length = self.input.iter().position(|&byte| byte == b'\n').context(MALFORMED)?;
        Ok(String::from_utf8_lossy(&self.take(length + 1)?[..length]).into_owned())
    }

    fn pop(&mut self) -> Result<Value> {
        self.stack.pop().context(MALFORMED)
    }

    fn pop_many(&mut self, count: usize) -> Result<Vec<Value>> {
        let start = self.stack.len().checked_sub(count).context(MALFORMED)?;
        Ok(self.stack.split_off(start))
    }

    fn pop_to_mark(&mut self) -> Result<Vec<Value>> {
        let mark = self.marks.pop().context(MALFORMED)?;
        ensure!(mark <= self.stack.len(), MALFORMED);
        Ok(self.stack.split_off(mark))
    }

    fn remember(&mut self, key: usize) -> Result<()> {
        self.memo.insert(key, self.stack.last().context(MALFORMED)?.clone());
        Ok(())
    }

    fn recall(&mut self, width: usize) -> Result<Value> {
        let key = self.unsigned(width)?;
        self.memo.get(&key).cloned().context(MALFORMED)
    }

    fn stack_global(&mut self) -> Result<Value> {
        let [Value::Text(module), Value::Text(name)] = &self.pop_many(2)?[..] else {
            bail!(MALFORMED)
        };
        Ok(global(module, name))
    }

    /// Adds to the list or dictionary on top of the stack.
    fn extend(&mut self, items: &[Value]) -> Result<()> {
        match self.stack.last_mut() {
            Some(Value::Texts(texts)) => texts.extend(items.iter().filter_map(|item| match item {
                Value::Text(text) => Some(text.clone()),
                _ => None,
            })),
            Some(Value::Tensors(tensors)) => {
                tensors.extend(items.chunks(2).filter_map(|entry| match entry {
                    [Value::Text(name), Value::Tensor(view)] => Some((name.clone(), view.clone())),
                    _ => None,
                }));
            }
            _ => bail!(MALFORMED),
        }
        Ok(())
    }

    /// torch refers to a storage as `("storage", class, key, device, length, …)`.
    fn storage(&mut self) -> Result<Value> {
        let Value::Tuple(fields) = self.pop()? else { bail!(MALFORMED) };
        let [_, Value::Global(class), Value::Text(key), ..] = &fields[..] else { bail!(MALFORMED) };
        let storage = Storage { class: class.clone(), key: key.clone() };
        self.storages.push(storage.clone());
        Ok(Value::Storage(storage))
    }
}

fn text(bytes: &[u8]) -> Value {
    Value::Text(String::from_utf8_lossy(bytes).into())
}

fn global(module: &str, name: &str) -> Value {
    Value::Global(format!("{module}.{name}").into())
}

/// A little-endian integer of any length. Only those that can be sizes are of use.
fn long(bytes: &[u8]) -> Value {
    if bytes.len() < 8 && bytes.last().is_none_or(|&top| top < 0x80) {
        Value::Integer(bytes.iter().rev().fold(0, |sum, &byte| sum << 8 | i64::from(byte)))
    } else {
        Value::Other
    }
}

fn tuple(items: Vec<Value>) -> Value {
    let integer = |item: &Value| if let Value::Integer(n) = item { Some(*n) } else { None };
    let flat = |item| if let Value::Tuple(_) = item { Value::Other } else { item };
    match items.iter().map(integer).collect() {
        Some(integers) => Value::Integers(integers),
        None => Value::Tuple(items.into_iter().map(flat).collect()),
    }
}

/// Stands in for the three calls that a dictionary of tensors asks for.
fn rebuild(call: &[Value]) -> Result<Value> {
    use Value::{Global, Integer, Integers, Tensor, Tuple};
    let [Global(function), arguments] = call else { bail!(MALFORMED) };
    let arguments: &[Value] = if let Tuple(arguments) = arguments { arguments } else { &[] };
    match (&**function, arguments) {
        ("collections.OrderedDict", _) => Ok(Value::Tensors(Vec::new())),
        ("torch._utils._rebuild_parameter", [tensor @ Tensor(_), ..]) => Ok(tensor.clone()),
        (
            "torch._utils._rebuild_tensor_v2" | "torch._utils._rebuild_tensor",
            [Value::Storage(storage), Integer(offset), Integers(shape), Integers(strides), ..],
        ) => Ok(Tensor(Rc::new(TensorView {
            storage: storage.clone(),
            offset: *offset,
            shape: shape.to_vec(),
            strides: strides.to_vec(),
        }))),
        _ => bail!("it holds more than tensors: it asks to call {}", function.escape_debug()),
    }
}
