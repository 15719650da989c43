#include "core.h"

PyObject *raise_error(pfl_error *error)
{
    if (pfl_error_code(error) != PFL_CANCELLED || PyErr_CheckSignals() == 0) {
        OWNED errors = PyImport_ImportModule("perfloom.errors");
        OWNED exception = errors ? PyObject_CallMethod(errors, "from_code", "iszyL", (int)pfl_error_code(error),
                                                       pfl_error_message(error), pfl_error_hint(error),
                                                       pfl_error_path(error), (long long)pfl_error_offset(error))
                                 : NULL;
        if (exception)
            PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    }
    pfl_error_free(error);
    return NULL;
}

static int append_name(PyObject *list, const char *name)
{
    OWNED text = list ? PyUnicode_FromString(name) : NULL;
    return text ? PyList_Append(list, text) : -1;
}

static int add_descriptions(PyObject *module)
{
    OWNED keywords = PyList_New(0);
    for (size_t i = 0; pfl_describe_options(i); i++)
        for (const struct pfl_option *option = pfl_describe_options(i)->options; option->keyword; option++)
            if (append_name(keywords, option->keyword) < 0)
                return -1;
    OWNED folders = PyList_New(0);
    struct pfl_format_description format;
    for (size_t i = 0; pfl_describe_export_format(i, &format); i++)
        if (format.is_folder && append_name(folders, format.name) < 0)
            return -1;
    return PyModule_AddObjectRef(module, "open_keywords", keywords) < 0
               ? -1
               : PyModule_AddObjectRef(module, "folder_formats", folders);
}

static int add_members(PyObject *module)
{
    OWNED block = PyType_FromSpec(&block_spec);
    if (!block || PyModule_AddObjectRef(module, "Block", block) < 0 || add_descriptions(module) < 0)
        return -1;
    return PyModule_AddStringConstant(module, "version", pfl_version());
}

#define FUNCTION(name)                         \
    {                                          \
#name, core_##name, METH_VARARGS, NULL \
    }

static PyMethodDef functions[] = {
    FUNCTION(handle),    FUNCTION(news),   FUNCTION(open),         FUNCTION(filter),
    FUNCTION(scan),      FUNCTION(stock),  FUNCTION(scan_stock),   FUNCTION(query),
    FUNCTION(catalogue), FUNCTION(fields), FUNCTION(arrow),        FUNCTION(check),
    FUNCTION(gather),    FUNCTION(words),  FUNCTION(rows),         FUNCTION(matrix),
    FUNCTION(write),     FUNCTION(scans),  FUNCTION(report),       FUNCTION(compare),
    FUNCTION(scale),     FUNCTION(export), FUNCTION(check_output), FUNCTION(mark_output),
    FUNCTION(bench),     FUNCTION(bisect), FUNCTION(record),       {0},
};

static PyModuleDef_Slot slots[] = {{Py_mod_exec, add_members}, {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "perfloom._core", .m_methods = functions,
                                 .m_slots = slots};

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void)
{
    return PyModuleDef_Init(&definition);
}
