// What the expansions of one program share: its analyses, its data as kernels read it, and where the
// addresses of each family and the reported values are kept.
#pragma once

#include <map>
#include <set>

#include "analysis/intervals.hpp"
#include "analysis/provenance.hpp"
#include "ir/box.hpp"
#include "kernels/address.hpp"
#include "kernels/device.hpp"

namespace mote::kernels {

// The most scalars that a model may report, and the most addresses of one family that a particle may keep.
inline constexpr std::int64_t max_columns = 2'000'000;
inline constexpr std::int64_t max_family_slots = std::int64_t{1} << 22;

// The sites whose addresses, or whose names if they are records, have one template.
struct Family {
  ir::Address address;
  std::vector<int> sites;
  bool records = false;
  // Holds every index tuple met so far. Unless it is `complete`, a particle may fall outside, and it then grows.
  ir::Box box;
  bool complete = true;

  // Records: the first of their columns. Missing data has a column only for some slots, which this lists.
  std::int64_t first_column = 0;
  std::vector<std::int64_t> slots_kept;
  // The table that gives the column of each slot for those, or -1.
  int column_table = -1;

  [[nodiscard]] std::int64_t columns() const { return column_table >= 0 ? std::ssize(slots_kept) : box.size(); }
};

class Plan {
 public:
  // A series may be too long for each of its records to have a column and a name in advance.
  enum class Names : std::uint8_t { laid_out, deferred };
  explicit Plan(std::shared_ptr<const ir::Program> program, Names names = Names::laid_out);

  [[nodiscard]] const ir::Program& program() const { return *program_; }
  [[nodiscard]] const analysis::Flow& flow() const { return *flow_; }
  [[nodiscard]] const analysis::Provenance& provenance() const { return provenance_; }
  [[nodiscard]] const analysis::Intervals& intervals() const { return intervals_; }
  // Null for a site that was never emitted.
  [[nodiscard]] const analysis::Event* event_of(int site) const { return events_[site]; }

  // A vector outcome belongs to the family of its elements.
  [[nodiscard]] int family_of(int site) const { return family_of_[site]; }
  [[nodiscard]] const std::vector<Family>& families() const { return families_; }
  // Whether a site's address, or a record's name, may be used twice in one run.
  [[nodiscard]] bool may_repeat(int site) const;
  // Makes room for these indices, and for as many again beyond them. Throws past the limits.
  void grow(int family, std::span<const std::int64_t> indices);
  [[nodiscard]] const Growths& growths() const { return growths_; }
  // Grows as an earlier run did. False, and nothing changes, unless that run began as this one and had these families.
  bool regrow(const Growths& growths);
  // The family of such addresses, or -1.
  [[nodiscard]] int family_of(const Address& address) const;
  [[nodiscard]] Address address_in(int family, std::span<const std::int64_t> indices) const;

  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
  // The program's tables, and then those of the families.
  [[nodiscard]] const std::vector<ir::Table>& tables() const { return tables_; }
  // Whether any draw can differ between particles.
  [[nodiscard]] bool is_random() const;

 private:
  void add_site(const analysis::Event& event);
  void keep_missing_slots(Family& family, const DataArray& array);
  void lay_out_columns();

  std::shared_ptr<const ir::Program> program_;
  Names names_;
  std::shared_ptr<const analysis::Flow> flow_;
  analysis::Provenance provenance_;
  analysis::Intervals intervals_;
  std::vector<const analysis::Event*> events_;
  std::map<std::pair<bool, std::string>, int> family_numbers_;
  std::vector<Family> families_;
  std::vector<int> family_of_;
  Growths growths_;
  // For the model, the guide and the records.
  std::array<std::set<std::string>, 3> repeatable_;
  std::vector<std::string> columns_;
  std::vector<ir::Table> tables_;
};

// The tables that one kernel reads, in device memory. Their addresses follow the kernel's own words.
class LoadedTables {
 public:
  LoadedTables() = default;
  LoadedTables(const Plan& plan, const std::vector<int>& tables, Device& device);
  [[nodiscard]] std::vector<Word> after(std::vector<Word> words) const;

  // Puts values in a table that is a ring, from the element `first` on. It is no error if the kernel never reads it.
  void write_ring(int table, std::int64_t first, std::size_t element_bytes, std::span<const std::byte> values);
  void copy_rings(const LoadedTables& other);

 private:
  struct Ring {
    std::size_t offset;
    std::size_t length;
  };
  std::map<int, Ring> rings_;
  Memory memory_;
  std::vector<Word> addresses_;
};

}  // namespace mote::kernels
