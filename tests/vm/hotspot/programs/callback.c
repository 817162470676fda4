/* Callback.java's native method. */
#include <jni.h>

JNIEXPORT jint JNICALL Java_Callback_outward(JNIEnv *jni, jclass class, jint x);

JNIEXPORT jint JNICALL Java_Callback_outward(JNIEnv *jni, jclass class, jint x) {
    return (*jni)->CallStaticIntMethod(jni, class, (*jni)->GetStaticMethodID(jni, class, "inward", "(I)I"),
                                       x) +
           1;
}
