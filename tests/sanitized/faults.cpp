// Commits the fault that its argument names, for tests/sanitized/run to see that it is reported.
#include <climits>
#include <string_view>

int main(int count, char** words) {
    const std::string_view fault = words[count - 1];
    if (fault == "undefined") return INT_MAX - 1 + count;
    int* volatile number = nullptr;
    // Many, since a stale copy of a pointer can hide one.
    for (int made = 0; made < 100; ++made) number = new int(0);
    if (fault == "leak") return 0;
    delete number;
    return *number;
}
