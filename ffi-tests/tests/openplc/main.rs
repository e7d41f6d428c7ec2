//! The blocks as each OpenPLC runtime builds and runs them. The C++ is in `ffi-tests/openplc`.
//!
//! A scenario is written once. `make test` runs it on stand-ins for each compiler, and
//! `make openplc-check` on the compilers themselves.

#[allow(dead_code, reason = "the rest builds C programs")]
#[path = "../c_interface/program.rs"]
mod program;
#[path = "../../../tests/support/mod.rs"]
mod support;

mod compilers;
mod library;
mod peer;
mod plc;
mod source;
mod stand_ins;
mod target;

mod blocks;
mod compiling;
mod examples;
mod life;
mod services;
mod sparkplug;

/// Makes a module of tests, which runs scenarios on one target.
macro_rules! scenarios {
    (#[$when:meta] $name:ident, $target:ident: $($module:ident::$scenario:ident),+ $(,)?) => {
        mod $name {
            $(#[test]
            #[$when]
            fn $scenario() {
                crate::$module::$scenario(crate::target::Target::$target);
            })+
        }
    };
}

/// Adds the scenarios that every runtime has.
macro_rules! all_scenarios {
    (#[$when:meta] $name:ident, $target:ident: $($more:tt)*) => {
        scenarios! { #[$when] $name, $target:
            blocks::unwired_inputs_start_at_their_defaults,
            blocks::values_of_every_type_go_out_and_come_in,
            blocks::a_string_is_whole_or_refused,
            blocks::messages_go_out_and_come_in,
            blocks::a_request_gets_its_response,
            blocks::buffers_are_built_sent_and_read,
            blocks::forced_pins_keep_their_values,
            life::publishing_and_subscribing_resume_after_a_restart_of_the_broker,
            life::a_wrong_password_is_named_and_a_right_one_connects,
            life::a_profile_brings_tls,
            life::stopping_leaves_the_presence_offline,
            life::a_block_of_another_release_is_an_error,
            services::a_panel_serves_its_line_and_forwards_to_head_office,
            sparkplug::one_plc_watches_and_writes_every_type_of_another,
            $($more)*
        }
    };
}

/// Adds those of a runtime that loads its programs.
macro_rules! v4_scenarios {
    (#[$when:meta] $name:ident, $target:ident: $($more:tt)*) => {
        all_scenarios! { #[$when] $name, $target:
            life::a_reload_leaves_no_socket_thread_or_value,
            life::the_library_is_found_on_the_path_of_the_loader,
            life::a_missing_or_foreign_library_is_an_error_until_it_is_installed,
            $($more)*
        }
    };
}

all_scenarios!(#[cfg(test)] v3_stand_in, V3StandIn:);
v4_scenarios!(#[cfg(test)] v4_stand_in, V4StandIn:);

scenarios! { #[cfg(test)] thread_sanitizer, V4ThreadSanitized:
    blocks::messages_go_out_and_come_in,
    blocks::a_request_gets_its_response,
    blocks::buffers_are_built_sent_and_read,
    life::two_busy_tasks_share_a_connection,
    life::a_reload_leaves_no_socket_thread_or_value,
    services::a_panel_serves_its_line_and_forwards_to_head_office,
}

all_scenarios! { #[ignore = "needs OpenPLC v3: make openplc-check"] real_matiec, V3Real:
    examples::the_first_message_is_delivered,
    examples::a_high_tank_level_raises_the_alarm,
    examples::a_remote_setpoint_holds_until_it_is_stale,
    examples::telemetry_is_one_json_object,
    examples::an_edge_node_is_born_and_obeys,
    examples::a_line_is_served_and_forwarded,
}

v4_scenarios! { #[ignore = "needs STruC++: make openplc-check"] real_strucpp, V4Real:
    life::two_busy_tasks_share_a_connection,
    examples::the_first_message_is_delivered,
    examples::a_high_tank_level_raises_the_alarm,
    examples::a_remote_setpoint_holds_until_it_is_stale,
    examples::telemetry_is_one_json_object,
    examples::an_edge_node_is_born_and_obeys,
    examples::a_line_is_served_and_forwarded,
}
