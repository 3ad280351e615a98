#include "kernels/device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mote/error.hpp>
#include <stdexcept>

#include "ir/builder.hpp"
#include "kernels/backend.hpp"

namespace mote::kernels {
namespace {

std::byte* checked_range(const Memory& memory, std::size_t offset, std::size_t bytes) {
  if (offset > memory.size() || bytes > memory.size() - offset) {
    throw std::out_of_range("a copy reaches past the end of device memory");
  }
  return static_cast<std::byte*>(memory.data()) + offset;
}

}  // namespace

Device::Device(DeviceKind kind, int threads, const CpuTarget& target)
    : kind_(kind == DeviceKind::cuda ? kind : DeviceKind::cpu) {
  if (threads < 0 || threads > max_threads) {
    throw Error(fmt::format("the number of threads must lie in [1, {}], but is {}", max_threads, threads));
  }
  backend_ = kind_ == DeviceKind::cuda ? open_cuda() : open_cpu(threads, target);
}

Device::~Device() = default;

int Device::threads() const { return backend_->threads(); }

Kernel Device::compile(ir::Module module) {
  std::unique_ptr<Compiled> compiled = backend_->compile(std::move(module));
  compiled->owner = backend_.get();
  Kernel kernel;
  kernel.compiled_ = std::move(compiled);
  return kernel;
}

void Device::share(int workers, const std::function<void(int)>& work) {
  if (workers > 0) backend_->share(std::min(workers, threads()), work);
}

Memory::Memory(Backend& backend, std::size_t bytes)
    : data_(backend.allocate(std::max(bytes, sizeof(Word))), Release{&backend}), size_(bytes) {}

void Memory::Release::operator()(void* data) const { backend->release(data); }

void Memory::write(std::span<const std::byte> from, std::size_t offset) {
  if (!from.empty())
    data_.get_deleter().backend->copy(checked_range(*this, offset, from.size()), from.data(), from.size());
}

void Memory::read(std::span<std::byte> into, std::size_t offset) const {
  if (!into.empty())
    data_.get_deleter().backend->copy(into.data(), checked_range(*this, offset, into.size()), into.size());
}

void* reserve(Memory& memory, Backend& backend, std::int64_t bytes) {
  if (memory.size() < static_cast<std::size_t>(bytes)) {
    memory = {};
    memory = Memory(backend, bytes);
  }
  return memory.data();
}

Queue::Queue(Device& device, Spread spread) : device_(&device), launcher_(device.backend().launcher(spread)) {}
Queue::Queue(Queue&&) noexcept = default;
Queue& Queue::operator=(Queue&&) noexcept = default;
Queue::~Queue() = default;

void Queue::launch(const Kernel& kernel, std::int64_t count, std::span<const Word> words) {
  const Compiled* compiled = kernel.compiled_.get();
  if (compiled == nullptr || compiled->owner != &device_->backend()) {
    throw std::logic_error("a kernel runs only on the device that compiled it");
  }
  if (std::ssize(words) < compiled->needs.words)
    throw std::logic_error("a launch has fewer words than its kernel reads");
  if (count > 0) launcher_->launch(*compiled, count, words);
}

void Queue::wait() { launcher_->wait(); }

void* Queue::stream() const { return launcher_->stream(); }

}  // namespace mote::kernels
