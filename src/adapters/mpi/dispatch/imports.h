/* Undoes bindings to this library that would change a program: a weak reference that would have
 * been null, and a call that would have reached a library's own serial stubs. */
#pragma once

/* For the object that holds `address`. Its start-up code normally has done this. */
__attribute__((visibility("hidden"))) void imports_clear_weak(const void *address);
