//! Metrics from the JSON that `rungmq sub --sparkplug` prints, by way of the library's writers.

use base64ct::{Base64, Encoding};
use rungmq::app::sparkplug::{
    ArrayWriter, DataSetWriter, DataType, Datum, MetaData, Metric, PropertySet, PropertyWriter,
    TemplateWriter,
};
use serde_json::Value as Json;

/// A list in cases.json: `scalars`, `arrays` or `structures`.
pub fn cases(group: &str) -> &'static [Json] {
    let all: Json = serde_json::from_str(include_str!("cases.json")).unwrap();
    list(&all[group]).to_vec().leak()
}

pub fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

fn room() -> &'static mut [u8] {
    vec![0; 4096].leak()
}

pub fn metric(case: &Json) -> Metric<'_> {
    Metric {
        alias: case["alias"].as_u64(),
        timestamp_ms: case["timestamp"].as_u64(),
        is_historical: case["historical"] == true,
        is_transient: case["transient"] == true,
        metadata: metadata(&case["metadata"]),
        properties: properties(&case["properties"]),
        ..Metric::new(text(&case["name"]), typed(case))
    }
}

fn type_of(case: &Json) -> DataType {
    (1..).map_while(DataType::from_number).find(|it| case["type"] == it.to_string()).unwrap()
}

fn typed(case: &Json) -> Datum<'_> {
    datum(type_of(case), &case["value"])
}

fn datum(data_type: DataType, value: &Json) -> Datum<'_> {
    fn number<T: std::str::FromStr<Err: std::fmt::Debug>>(value: &Json) -> T {
        value.to_string().trim_matches('"').parse().unwrap()
    }
    match data_type {
        _ if value.is_null() => Datum::null(data_type),
        DataType::Int8 => number::<i8>(value).into(),
        DataType::Int16 => number::<i16>(value).into(),
        DataType::Int32 => number::<i32>(value).into(),
        DataType::Int64 => number::<i64>(value).into(),
        DataType::UInt8 => number::<u8>(value).into(),
        DataType::UInt16 => number::<u16>(value).into(),
        DataType::UInt32 => number::<u32>(value).into(),
        DataType::UInt64 => number::<u64>(value).into(),
        DataType::Float => number::<f32>(value).into(),
        DataType::Double => number::<f64>(value).into(),
        DataType::Boolean => value.as_bool().unwrap().into(),
        DataType::DateTime => Datum::date_time(number(value)),
        DataType::String | DataType::Text | DataType::Uuid => {
            Datum::new(data_type, text(value).as_bytes()).unwrap()
        }
        DataType::Bytes | DataType::File => {
            Datum::new(data_type, Base64::decode_vec(text(value)).unwrap().leak()).unwrap()
        }
        DataType::DataSet => data_set(value),
        DataType::Template => template(value),
        DataType::PropertySet => properties(value).into(),
        DataType::PropertySetList => {
            let sets = Vec::from_iter(list(value).iter().map(properties));
            PropertyWriter::list(room(), &sets).unwrap()
        }
        _ => {
            let mut array = ArrayWriter::new(room(), data_type).unwrap();
            for element in list(value) {
                array.push(datum(data_type.element().unwrap(), element)).unwrap();
            }
            array.finish()
        }
    }
}

fn data_set(value: &Json) -> Datum<'static> {
    let columns = list(&value["columns"]).iter().map(|it| (text(&it["name"]), type_of(it)));
    let columns = Vec::from_iter(columns);
    let mut table = DataSetWriter::new(room(), &columns).unwrap();
    for row in list(&value["rows"]) {
        let cells = columns.iter().zip(list(row)).map(|(column, cell)| datum(column.1, cell));
        table.row(&Vec::from_iter(cells)).unwrap();
    }
    table.finish().unwrap()
}

fn template(value: &Json) -> Datum<'static> {
    let mut template = match text(&value["definition"]) {
        "" => TemplateWriter::definition(room(), text(&value["version"])),
        definition => TemplateWriter::instance(room(), definition, text(&value["version"])),
    };
    for parameter in list(&value["parameters"]) {
        template.parameter(text(&parameter["name"]), typed(parameter)).unwrap();
    }
    for member in list(&value["metrics"]) {
        template.member(&metric(member)).unwrap();
    }
    template.finish().unwrap()
}

fn properties(value: &Json) -> PropertySet<'static> {
    let mut set = PropertyWriter::new(room());
    for property in list(value) {
        set.add(text(&property["name"]), typed(property)).unwrap();
    }
    set.finish().unwrap()
}

fn metadata(value: &Json) -> &'static [u8] {
    let metadata = MetaData {
        is_multi_part: value["multi_part"] == true,
        size: value["size"].as_u64(),
        seq: value["seq"].as_u64(),
        content_type: text(&value["content_type"]),
        file_name: text(&value["file_name"]),
        file_type: text(&value["file_type"]),
        md5: text(&value["md5"]),
        description: text(&value["description"]),
    };
    metadata.write(room()).unwrap()
}
