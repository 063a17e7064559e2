// A list that any thread may read or add to without a lock, and so is whole at any fork. Nothing is removed.
#pragma once

#include <atomic>
#include <new>
#include <utility>

namespace shunt {

template <class T>
class GrowingList {
 public:
  // Null if memory ran out.
  template <class... Arguments>
  T* add(Arguments&&... arguments) {
    Node* node = new (std::nothrow) Node{T(std::forward<Arguments>(arguments)...), first_.load()};
    if (node == nullptr) return nullptr;
    while (!first_.compare_exchange_weak(node->next, node)) {
    }
    return &node->item;
  }

  // The newest item that satisfies `test`, or null.
  template <class Test>
  T* find(Test test) const {
    for (Node* node = first_.load(std::memory_order_acquire); node != nullptr; node = node->next) {
      if (test(node->item)) return &node->item;
    }
    return nullptr;
  }

  template <class Visit>
  void for_each(Visit visit) const {
    find([&](T& item) { return visit(item), false; });
  }

 private:
  struct Node {
    T item;
    Node* next;
  };

  std::atomic<Node*> first_{nullptr};
};

}  // namespace shunt
