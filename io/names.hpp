// The command line's words for the choices that a result records.
#pragma once

#include <mote/options.hpp>
#include <string_view>

namespace mote::io {

constexpr std::string_view name_of(Method method) {
  switch (method) {
    case Method::importance: return "importance";
    case Method::temper: return "temper";
    case Method::filter: return "filter";
    case Method::smc2: return "smc2";
    case Method::pmmh: return "pmmh";
    case Method::automatic: break;
  }
  return "auto";
}

constexpr std::string_view name_of(DeviceKind device) {
  switch (device) {
    case DeviceKind::cpu: return "cpu";
    case DeviceKind::cuda: return "cuda";
    case DeviceKind::automatic: break;
  }
  return "auto";
}

constexpr std::string_view name_of(Precision precision) { return precision == Precision::f32 ? "f32" : "f64"; }

}  // namespace mote::io
