//! The JSON of a message and of its metrics. It goes straight to the writer, since a line can be
//! far longer than its payload.

use std::io::Result;

use rungmq::Message;
use rungmq::app::sparkplug::{DataType, Flaw, HostState, MetaData, Metric, Payload};

use super::super::output::Writer;
use super::catalog::Catalog;

pub struct Line<'a> {
    pub(super) writer: &'a mut Writer,
    /// Whether a metric has needed a birth to explain it, and had none.
    lacks_birth: bool,
}

impl<'a> Line<'a> {
    pub fn new(writer: &'a mut Writer) -> Self {
        Self { writer, lacks_birth: false }
    }

    /// Writes a payload that has been checked, and says whether it lacked a birth.
    pub fn metrics(
        mut self,
        message: &Message<'_>,
        payload: &Payload<'_>,
        catalog: Option<&Catalog>,
    ) -> Result<bool> {
        self.start(message, payload.seq, payload.timestamp_ms)?;
        self.list(payload.metrics().flatten(), |line, metric| line.metric(&metric, catalog))?;
        self.any_text("uuid", payload.uuid)?;
        if !payload.body.is_empty() {
            self.key("body")?.base64(payload.body)?;
        }
        self.end(message).map(|()| self.lacks_birth)
    }

    pub fn state(mut self, message: &Message<'_>, state: HostState) -> Result<()> {
        self.start(message, None, Some(state.timestamp_ms))?;
        self.put("[]")?.key("online")?.plain(&state.is_online)?;
        self.end(message)
    }

    /// Writes a message that could not be decoded.
    pub fn error(mut self, message: &Message<'_>, cause: &str, bytes: Option<&[u8]>) -> Result<()> {
        self.start(message, None, None)?;
        self.put("[]")?.key("error")?.plain(cause)?;
        if let Some(bytes) = bytes {
            self.key("payload")?.base64(bytes)?;
        }
        self.end(message)
    }

    /// Writes the keys that every line has, up to the list of metrics.
    fn start(&mut self, message: &Message<'_>, seq: Option<u64>, time: Option<u64>) -> Result<()> {
        self.put("{\"topic\":")?.plain(message.topic.as_str())?;
        self.key("seq")?.plain(&seq)?;
        self.key("timestamp")?.plain(&time)?;
        self.key("metrics").map(drop)
    }

    fn end(&mut self, message: &Message<'_>) -> Result<()> {
        self.any_flag("retained", message.retain)?;
        self.put("}").map(drop)
    }

    pub(super) fn metric(&mut self, metric: &Metric<'_>, catalog: Option<&Catalog>) -> Result<()> {
        let known = catalog.and_then(|catalog| catalog.find(metric));
        let name = known.map_or(metric.name, |known| &known.name);
        let born_as = known.map(|known| known.data_type).filter(|&it| it != DataType::Unknown);
        let data_type = born_as.unwrap_or(metric.datum.data_type());
        let datum = match born_as {
            Some(born_as) if born_as != metric.datum.data_type() => metric.datum.cast(born_as),
            _ => Ok(metric.datum),
        };

        self.name_and_type(Some(name).filter(|name| !name.is_empty()), data_type)?;
        match datum {
            Ok(datum) => self.value_or_raw(&datum, known.and_then(|it| it.members.as_deref()))?,
            Err(_) => self.raw(&metric.datum)?,
        }
        self.particulars(metric)?;

        self.lacks_birth |= name.is_empty() || data_type == DataType::Unknown;
        let error = match (name, datum) {
            ("", _) if metric.alias.is_some() => "no birth has explained its alias",
            ("", _) => "it has neither a name nor an alias",
            (_, Err(Flaw::OutOfRange)) => "its value is out of range for the type in its birth",
            (_, Err(_)) => "its value is not of the type in its birth",
            _ if data_type == DataType::Unknown => "no birth has given its type",
            _ => "",
        };
        self.any_text("error", error)?;
        self.put("}").map(drop)
    }

    /// Writes whatever a metric has besides its name, its type and its value.
    fn particulars(&mut self, metric: &Metric<'_>) -> Result<()> {
        self.any_number("alias", metric.alias)?;
        self.any_number("timestamp", metric.timestamp_ms)?;
        self.any_flag("historical", metric.is_historical)?;
        self.any_flag("transient", metric.is_transient)?;
        let properties = metric.properties;
        if !properties.is_empty() {
            if properties.get("Quality").is_some() {
                self.key("quality")?.word(properties.quality().text())?;
            }
            self.any_text("unit", properties.unit())?;
            self.key("properties")?.named_values(properties.iter())?;
        }
        if let [_, ..] = metric.metadata
            && let Ok(metadata) = MetaData::read(metric.metadata)
        {
            self.key("metadata")?.metadata(&metadata)?;
        }
        Ok(())
    }

    fn metadata(&mut self, metadata: &MetaData<'_>) -> Result<()> {
        self.put("{\"multi_part\":")?.plain(&metadata.is_multi_part)?;
        self.any_number("size", metadata.size)?;
        self.any_number("seq", metadata.seq)?;
        self.any_text("content_type", metadata.content_type)?;
        self.any_text("file_name", metadata.file_name)?;
        self.any_text("file_type", metadata.file_type)?;
        self.any_text("md5", metadata.md5)?;
        self.any_text("description", metadata.description)?;
        self.put("}").map(drop)
    }
}
