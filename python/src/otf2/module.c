// perfloom._otf2: the OTF2 writer, for perfloom.otf2.
#include "archive.h"

static PyObject *describe_record(PyObject *module, PyObject *arguments)
{
    int file;
    unsigned char id;
    if (!PyArg_ParseTuple(arguments, "ib", &file, &id))
        return NULL;
    const char *name = pfl_otf2_record_name((pfl_otf2_file)file, id);
    if (!name)
        return Py_NewRef(Py_None);
    PyObject *fields = PyList_New(0);
    struct pfl_otf2_field field;
    for (unsigned i = 0; fields && pfl_otf2_record_field((pfl_otf2_file)file, id, i, &field); i++) {
        PyObject *item =
            Py_BuildValue("siiO", field.name, (int)field.shape, field.type, field.is_list ? Py_True : Py_False);
        if (!item || PyList_Append(fields, item) < 0)
            Py_CLEAR(fields);
        Py_XDECREF(item);
    }
    return fields ? Py_BuildValue("sN", name, fields) : NULL;
}

static int fill_module(PyObject *module)
{
    PyObject *type = PyType_FromSpec(&archive_spec);
    int outcome = PyModule_AddObjectRef(module, "Archive", type);
    Py_XDECREF(type);
    return outcome;
}

static PyMethodDef functions[] = {{"record", describe_record, METH_VARARGS, NULL}, {0}};
static PyModuleDef_Slot steps[] = {{Py_mod_exec, (void *)fill_module}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "perfloom._otf2", .m_methods = functions,
                                 .m_slots = steps};

PyMODINIT_FUNC PyInit__otf2(void);

PyMODINIT_FUNC PyInit__otf2(void)
{
    return PyModuleDef_Init(&definition);
}
