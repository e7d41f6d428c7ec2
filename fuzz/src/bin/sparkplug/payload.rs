//! Payloads, topics and STATE messages.

use rungmq::app::sparkplug::{
    ArrayWriter, DataSetWriter, DataType, Datum, HostState, MAX_DEPTH, MetaData, Metric, Payload,
    PayloadWriter, Topic,
};
use rungmq_fuzz::Input;

/// Each metric that is accepted can be written, and reads back the same.
pub fn read(Input(bytes): Input<'_>) {
    // Bytes that are one metric reach deeper than those that must be a whole payload.
    let len = [bytes.len() as u8 | 0x80, (bytes.len() >> 7) as u8];
    for bytes in [bytes, &[&[0x12], &len[..], bytes].concat()] {
        for metric in Payload::read(bytes).iter().flat_map(Payload::metrics).flatten() {
            look_into_metric(&metric, 0);
            let mut room = vec![0; bytes.len() + 64];
            let mut writer = PayloadWriter::new(&mut room);
            writer.metric(&metric);
            let again = Payload::read(writer.finish().unwrap()).unwrap();
            assert_eq!(again.metrics().collect::<Vec<_>>(), [Ok(metric)]);
        }
    }
}

pub fn look_into_metric(metric: &Metric<'_>, depth: u8) {
    let metadata = MetaData::read(metric.metadata).unwrap();
    let mut room = vec![0; metric.metadata.len()];
    assert_eq!(MetaData::read(metadata.write(&mut room).unwrap()), Ok(metadata));
    let _ = (metric.properties.quality(), metric.properties.unit());
    metric.properties.iter().for_each(|(_, datum)| look_into(datum, depth + 1));
    look_into(metric.datum, depth);
}

/// All that a value holds can be read, and its writer makes the same of that.
pub fn look_into(datum: Datum<'_>, depth: u8) {
    assert!(depth <= MAX_DEPTH);
    let (data_type, mut number) = (datum.data_type(), [0; 8]);
    let bytes = datum.to_bytes(&mut number);
    if !datum.is_null() && data_type != DataType::Unknown {
        assert_eq!(Datum::new(data_type, bytes), Ok(datum));
    }
    let mut room = vec![0; 4 * bytes.len() + 16];
    if let Some(elements) = datum.elements() {
        let mut writer = ArrayWriter::new(&mut room, data_type).unwrap();
        elements.for_each(|element| _ = writer.push(element).unwrap());
        // Only an array of bits has any to spare.
        assert!(data_type == DataType::BooleanArray || writer.finish() == datum);
    } else if let Some(table) = datum.data_set() {
        let columns: Vec<_> = table.columns().collect();
        let rows: Vec<Vec<_>> = table.rows().map(|row| row.cells().collect()).collect();
        assert!(rows.iter().all(|cells| cells.len() == columns.len()));
        if let Ok(mut writer) = DataSetWriter::new(&mut room, &columns) {
            rows.iter().for_each(|cells| _ = writer.row(cells).unwrap());
            let again = writer.finish().unwrap().data_set().unwrap();
            assert!(again.columns().eq(columns.iter().copied()));
            assert!(again.rows().map(|row| row.cells().collect::<Vec<_>>()).eq(rows));
        }
    } else if let Some(template) = datum.template() {
        template.parameters().for_each(|(_, datum)| look_into(datum, depth + 1));
        template.members().for_each(|member| look_into_metric(&member, depth + 1));
    }
    for set in datum.property_set().into_iter().chain(datum.property_sets().into_iter().flatten()) {
        set.iter().for_each(|(_, datum)| look_into(datum, depth + 1));
    }
}

/// A topic is written as it was read, and a STATE message means what serde_json finds in it.
pub fn names(Input(bytes): Input<'_>) {
    if let Some(topic) = Topic::read(bytes) {
        assert_eq!(topic.write(&mut vec![0; bytes.len()]), Ok(bytes));
    }
    let Ok(state) = HostState::read(bytes) else { return };
    assert_eq!(HostState::read(state.write(&mut [0; HostState::LONGEST]).unwrap()), Ok(state));
    if let Ok(json) = serde_json::from_slice::<serde_json::Value>(bytes) {
        assert_eq!(json["online"], state.is_online);
        assert!(json["timestamp"].as_u64().is_none_or(|it| it == state.timestamp_ms));
    }
}
