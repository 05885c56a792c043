#pragma once

/// The trail service: what mine's listener and the HTTP carrier agree on. docs/trail.md specifies it.
namespace adit::channel::http {

constexpr const char* greeting_path = "/trail/greeting";
constexpr const char* parcels_path = "/trail/parcels";
constexpr const char* receipt_path = "/trail/receipt";

/// The first byte of a last parcel, which holds the error that ends the stream.
constexpr char failure_parcel = 'E';

}  // namespace adit::channel::http
